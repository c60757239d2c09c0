"""Node.js: our share of a step, the time to a first stop, and what being debugged costs a program."""

import json
import re
import socket
import subprocess
from pathlib import Path

from harness import medians, ms, scratch, session, timed
from websockets.sync.client import connect

COUNT = """function count() {
  let total = 0;
  for (;;) {
    total += 1;
    total -= 2;
  }
}
count();
"""
WORK = {
    "A loop that computes": "let t = 0; for (let i = 0; i < 3e8; i++) t += i & 3;",
    "300,000 awaits": "for (let i = 0; i < 3e5; i++) await null;",
}


class Direct:
    """The least that a client of `node --inspect` must ask, to report a step with its locals."""

    def __init__(self):
        self.node = subprocess.Popen(["node", "--inspect-brk=0", "count.js"], stderr=subprocess.PIPE, text=True)
        url = re.search(r"ws://\S+", self.node.stderr.readline())[0]
        self.connection = connect(url, compression=None, ping_interval=None).__enter__()
        self.ask("Debugger.enable")
        self.ask("Debugger.setBreakpointByUrl", urlRegex="count.js", lineNumber=3)
        self.ask("Runtime.runIfWaitingForDebugger", until="Debugger.paused")
        self.ask("Debugger.resume", until="Debugger.paused")

    def ask(self, method, until=None, **params):
        self.connection.send(json.dumps({"id": 1, "method": method, "params": params}))
        while True:
            if hasattr(socket, "TCP_QUICKACK"):
                self.connection.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
            message = json.loads(self.connection.recv())
            if message.get("method") == until:
                return message

    def step(self):
        frame = self.ask("Debugger.stepOver", until="Debugger.paused")["params"]["callFrames"][0]
        self.ask("Runtime.getProperties", objectId=frame["scopeChain"][0]["object"]["objectId"], generatePreview=True)

    def close(self):
        self.node.kill()
        self.node.communicate()
        self.connection.close()


def steps(ours):
    direct = Direct()
    ours.run("launch count.js -b 4")
    ours.run("delete --all")
    try:
        for label, before in (("first", 0), ("after 10,000", 10_000)):
            for _ in range(before):
                ours.run("next")
            took = medians(300, ours=lambda: timed(ours.run, "next"), direct=lambda: timed(direct.step))
            share = ms(took["ours"] - took["direct"])
            print(f"`next`, {label}: {ms(took['ours'])}; the inspector alone {ms(took['direct'])}; our share {share}")
    finally:
        direct.close()


def starts(ours):
    took = medians(
        9,
        ours=lambda: timed(ours.run, "launch --replace count.js -b 4"),
        direct=lambda: timed(lambda: Direct().close()),
    )
    print(f"Launch to a breakpoint: {ms(took['ours'])}; `node --inspect-brk` driven directly {ms(took['direct'])}")
    ours.run("delete --all")


def slowdown(ours, name, code):
    Path("work.mjs").write_text(f"const began = Date.now(); {code} console.log((Date.now() - began) / 1000);")
    launch = "launch --replace work.mjs --timeout inf"
    took = medians(
        3,
        plain=lambda: float(subprocess.check_output(["node", "work.mjs"])),
        ours=lambda: float(ours.run(launch)["output"]),
        lean=lambda: float(ours.run(f"{launch} --set showAsyncStacks=false")["output"]),
    )
    print(f"{name}: {ms(took['plain'])}; debugged {ms(took['ours'])}; without async stacks {ms(took['lean'])}")


if __name__ == "__main__":
    with scratch(), session() as ours:
        Path("count.js").write_text(COUNT)
        steps(ours)
        starts(ours)
        for name, code in WORK.items():
            slowdown(ours, name, code)
