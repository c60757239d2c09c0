import os
import re
import shutil
import subprocess

import psutil
import pytest
from support.driver import pick
from support.processes import eventually, need

TICKER = """
    function tick(n) {
      require('fs').writeFileSync('ticks', '');
    }
    let n = 0;
    setInterval(() => tick(n++), 5);
"""


def ports_of(pid):
    return [each.laddr.port for each in psutil.Process(pid).net_connections("tcp") if each.status == "LISTEN"]


def assert_ticking(zx):
    for _ in range(2):
        (zx.directory / "ticks").unlink(missing_ok=True)
        eventually((zx.directory / "ticks").exists)


@pytest.fixture
def start(zx):
    """Runs Node outside the session. Its inspector takes any free port."""
    started = []

    def start(*words):
        started.append(subprocess.Popen(["node", "--inspect-port=0", *words], stderr=subprocess.PIPE, text=True))
        return started[-1]

    zx.write("ticker.js", TICKER)
    yield start
    for each in started:
        each.kill()
        each.communicate()


def test_children_are_debugged_and_hear_nothing_of_it(zx):
    zx.write("child.js", "const word = process.argv[2];\nconsole.log(word);\nprocess.exit(4);\n")
    zx.write(
        "app.js",
        """
        const { fork, spawnSync } = require('child_process');
        const done = spawnSync('node', ['child.js', 'first'], { encoding: 'utf8' });
        console.log(JSON.stringify([done.stdout, done.stderr, done.status, process.execArgv]));
        fork('child.js', ['second']).on('exit', (code) => {
          process.kill(process.pid, 'SIGTERM');
        });
        """,
    )
    stop = zx("launch app.js -b child.js:2")
    assert (stop["process"], stop["locals"]) == ("p2", {"word": "'first'"})
    assert [ports_of(each["pid"]) for each in zx("status")["processes"]] == [[], []], "nobody else can dial in"
    zx("break app.js:5")  # The parent is inside `spawnSync`, and deaf.
    assert pick(zx("continue"), "process", "output") == ("p3", '["first\\n","",4,[]]\n')
    assert pick(zx("continue"), "process", "line", "output") == ("p1", 5, "second\n")
    assert pick(zx("continue"), "signal", "output") == ("SIGTERM", None)

    assert zx("launch app.js --set autoAttachChildProcesses=false --env NODE_OPTIONS=--no-warnings")["line"] == 5
    assert zx.value("[process.env.NODE_OPTIONS, process.env.ZXREPL_NODE]") == "[ '--no-warnings', undefined ]"


def test_a_worker_is_a_process_of_its_own(zx):
    zx.write(
        "job.mjs",
        """
        import { parentPort, workerData } from 'worker_threads';
        const square = workerData ** 2;
        parentPort.postMessage(square);
        if (workerData === 4) setInterval(() => {}, 1000);
        """,
    )
    zx.write(
        "app.js",
        """
        const { Worker } = require('worker_threads');
        new Worker('./job.mjs', { workerData: 3 }).on('message', console.log).on('exit', () => {
          new Worker('./job.mjs', { workerData: 4 }).on('message', () => process.exit(6));
        });
        """,
    )
    assert (zx("launch app.js -b job.mjs:3")["process"], zx.value("square")) == ("p2", "9")
    assert [each["name"] for each in zx("threads")["threads"]] == ["main", "worker job.mjs"]
    assert pick(zx("continue"), "process", "output") == ("p3", "9\n")
    assert pick(zx("continue"), "exit_code", "output") == (6, None)
    assert zx("launch app.js --set autoAttachChildProcesses=false")["exit_code"] == 6


def test_a_stopped_worker_hangs_neither_an_exit_nor_a_detach(zx):
    zx.write("job.js", "let n = 1;\nn++;\nrequire('fs').writeFileSync('done', '');\nsetInterval(() => {}, 1000);\n")
    zx.write(
        "app.js",
        """
        new (require('worker_threads').Worker)('./job.js').unref();
        process.stdin.resume().on('end', () => console.log('ending'));
        """,
    )
    zx("launch app.js -b job.js:2")
    zx("input --eof")
    eventually(lambda: "ending" in zx("output")["output"])
    assert zx("next")["changed"] == {"n": "2"}
    assert zx("continue")["exit_code"] == 0

    (zx.directory / "done").unlink(missing_ok=True)
    zx.write("app.js", "new (require('worker_threads').Worker)('./job.js');\nsetInterval(() => {}, 1000);\n")
    zx("run")
    program = psutil.Process(zx("status")["processes"][0]["pid"])
    try:
        zx("detach")
        eventually((zx.directory / "done").exists)
    finally:
        program.kill()


def test_under_a_script_or_npm(zx):
    zx.write("app.js", "const words = process.argv.slice(2);\nconsole.log(words);\n")
    zx.write("run.sh", '#!/bin/sh\nnode app.js "$@"\nexit 9\n').chmod(0o755)
    assert pick(zx("launch --adapter node ./run.sh one --stop-on-entry"), "reason", "file") == ("entry", "app.js")
    assert pick(zx("continue"), "exit_code", "output") == (9, "[ 'one' ]\n")
    zx.write("none.sh", "#!/bin/sh\necho no node here\n").chmod(0o755)
    assert "no node here" in zx.fails("launch --adapter node ./none.sh", "launch_failed")["message"]

    need(shutil.which("npm"), "npm")
    zx.write("package.json", '{"main": "app.js", "scripts": {"start": "node app.js two"}}')
    quiet = "--env npm_config_update_notifier=false --env npm_config_offline=true --env npm_config_logs_max=0"
    assert pick(zx(f"launch npm start --stop-on-entry --timeout 60 {quiet}"), "reason", "file") == ("entry", "app.js")
    assert zx("next")["changed"] == {"words": "[ 'two' ]"}
    assert zx("launch --replace . -b app.js:2")["locals"] == {"words": "[]"}


def test_under_nodes_own_test_runner(zx):
    zx.write("a.test.js", "require('node:test')('adds', () => {\n  const sum = 1 + 1;\n  console.log(sum);\n});\n")
    assert zx("launch --adapter node node -b a.test.js:3 --timeout 60 -- --test")["locals"]["sum"] == "2"
    assert zx("continue --timeout 60")["exit_code"] == 0


def test_settings_that_are_wrong(zx):
    zx.write("app.js", "")
    assert "runtimeArgs" in zx.fails("launch app.js --set outFiles=1", "usage")["hint"]
    assert "list of strings" in zx.fails("launch app.js --set runtimeArgs=x", "usage")["message"]
    assert "nonesuch" in zx.fails("launch app.js --set runtimeExecutable=nonesuch", "launch_failed")["message"]
    assert "bad option" in zx.fails("""launch app.js --set 'runtimeArgs=["--bad"]'""", "launch_failed")["message"]


def test_attaching_by_pid_leaves_no_port_open(zx, start):
    ticker = start("ticker.js")
    assert_ticking(zx)
    assert zx(f"attach {ticker.pid}")["reason"] == "attach"
    assert ports_of(ticker.pid) == []
    assert zx("until ticker.js:2")["function"] == "tick"
    assert zx("next 2")["file"] == "ticker.js"
    zx("detach")
    assert_ticking(zx)
    zx(f"attach {ticker.pid}")
    assert zx("kill")["state"] == "exited"
    assert ticker.wait(timeout=20) == -9


def test_a_process_that_is_not_node_is_sent_no_signal(zx):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as other:
        eventually(lambda: psutil.Process(other.pid).name() == "cat")
        zx.fails(f"attach {other.pid} --adapter node", "unsupported")
    assert other.returncode == 0


def test_attaching_to_an_inspector_that_listens(zx, start):
    ticker = start("--inspect", "ticker.js")
    assert_ticking(zx)
    assert zx(f"attach {ticker.pid} -b tick --no-stop")["function"] == "tick"
    zx("detach")
    assert len(ports_of(ticker.pid)) == 1, "it was open before we came"

    zx.write("remote/app.js", "const one = 1;\nconsole.log(one);\nthrow new Error('end');\n")
    shutil.copytree("remote", "local")
    waiting = start("--inspect-brk", "--inspect-publish-uid=stderr", "remote/app.js")
    url, address = re.search(r"ws://(.*)/.*", waiting.stderr.readline()).group(0, 1)
    attach = f"attach {address} --adapter node --set localRoot=local --set remoteRoot={os.path.abspath('remote')}"
    assert "websocketAddress" in zx.fails(attach, "launch_failed")["hint"]
    assert pick(zx(f"{attach} --set websocketAddress={url}"), "reason", "file", "line") == ("attach", "local/app.js", 1)
    zx("break 2")
    assert zx("continue")["locals"] == {"one": "1"}
    assert pick(zx("next 2"), "reason", "line") == ("exception", 3)
    assert zx("continue")["state"] == "exited"
    assert waiting.wait(timeout=20) == 1
