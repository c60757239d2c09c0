// Lets a Python test drive VS Code's own test client. Each line of input calls one of its methods; each line of output
// is that call's outcome, or a message from the adapter as the client read it.
const readline = require("node:readline");
const { DebugClient } = require("../npm/node_modules/@vscode/debugadapter-testsupport");

const print = (value) => console.log(JSON.stringify(value));

class RecordingClient extends DebugClient {
  dispatch(text) {
    print({ message: JSON.parse(text) });
    super.dispatch(text);
  }

  async kill() {
    this._adapterProcess.kill("SIGKILL");
  }
}

const client = new RecordingClient(process.argv[2], "--dap", "zxrepl", { cwd: "/" });
client.defaultTimeout = 120_000;
client.start().then(() => {
  const adapter = client._adapterProcess;
  adapter.stderr.on("data", (text) => print({ stderr: String(text) }));
  adapter.on("close", (status) => process.stdout.write(JSON.stringify({ status }) + "\n", () => process.exit()));
  const calls = readline.createInterface({ input: process.stdin });
  calls.on("close", () => adapter.stdin.end());
  calls.on("line", (line) => {
    const { call, method, args } = JSON.parse(line);
    client[method](...args).then(
      (result) => print({ call, result }),
      (error) => print({ call, error: error.message }),
    );
  });
});
