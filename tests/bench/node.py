"""What being debugged costs a Node program. Prints the table of docs/node.md."""

import subprocess
from pathlib import Path

from harness import medians, ms, scratch, session

WORK = {
    "A loop that computes": "let t = 0; for (let i = 0; i < 3e8; i++) t += i & 3;",
    "300,000 `await`s": "for (let i = 0; i < 3e5; i++) await null;",
    "10,000 caught exceptions": "for (let i = 0; i < 1e4; i++) try { throw new Error(); } catch {}",
}


def row(ours, name, code):
    Path("work.mjs").write_text(f"const began = Date.now(); {code} console.log((Date.now() - began) / 1000);")
    launch = "launch work.mjs --timeout inf"
    took = medians(
        3,
        plain=lambda: float(subprocess.check_output(["node", "work.mjs"])),
        ours=lambda: float(ours.run(launch)["output"]),
        lean=lambda: float(ours.run(f"{launch} --set showAsyncStacks=false")["output"]),
    )
    return f"| {name} | {' | '.join(map(ms, took.values()))} |"


if __name__ == "__main__":
    with scratch(), session() as ours:
        for name, code in WORK.items():
            print(row(ours, name, code))
