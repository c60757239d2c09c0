"""Stand-ins for Fuchsia's `fx`, `ffx` and zxdb, modelled on their sources. They import nothing of zxrepl.

They share the directory `$STANDIN` with the test: it writes `scenario.json`, and they append to its logs.
"""

import json
import os


def shared(name):
    return os.path.join(os.environ["STANDIN"], name)


def scenario():
    with open(shared("scenario.json")) as file:
        return json.load(file)


def record(log, entry):
    with open(shared(f"{log}.jsonl"), "a") as file:
        file.write(json.dumps(entry) + "\n")
