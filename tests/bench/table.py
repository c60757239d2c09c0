"""Runs the measures, and prints a Markdown table. Start it with tests/bench/run."""

import argparse
import os
import platform
import re
from importlib.metadata import version
from pathlib import Path

import calls
import debuggers
import harness
import lasting
import starting

MEASURES = {
    measure.__name__: measure
    for measure in (
        starting.start,
        calls.calls,
        calls.prompt,
        calls.trace,
        calls.hang,
        lasting.flood,
        lasting.memory,
        debuggers.share,
        lasting.journal,
        lasting.reproducer,
    )
}


def _processor():
    described = Path("/proc/cpuinfo").read_text() if os.path.exists("/proc/cpuinfo") else ""
    found = re.search(r"model name\s*: (.*)", described)
    return found[1] if found else platform.processor()


def main():
    listing = "\n".join(f"  {name:12}{measure.__doc__}" for name, measure in MEASURES.items())
    parser = argparse.ArgumentParser(
        "tests/bench/run", epilog=f"measures:\n{listing}", formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("names", nargs="*", metavar="MEASURE", help="all of them, if none is named")
    names = parser.parse_args().names or list(MEASURES)
    for name in set(names) - MEASURES.keys():
        parser.error(f"there is no measure `{name}`; choose from {', '.join(MEASURES)}")
    print(
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores of {_processor()}, "
        f"load {os.getloadavg()[0]:.1f}. "
        f"Python {platform.python_version()}, debugpy {version('debugpy')}, dbga {version('dbga')}.\n"
    )
    print("| Measure | zxrepl | Against | Target | Met |\n|---|---|---|---|---|")
    for name in names:
        with harness.scratch():
            for *cells, is_met in MEASURES[name]():
                print("|", " | ".join([*cells, "yes" if is_met else "**no**"]), "|", flush=True)


if __name__ == "__main__":
    main()
