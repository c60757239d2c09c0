"""The guides' examples, typed at a shell."""

import json
import os
import re
import shutil
import subprocess

import pytest
from support.driver import PROGRAMS, ROOT, ZXREPL, pick
from support.processes import eventually, need

from zxrepl.adapters.standard import free_port

RECIPES = dict(re.findall(r"^## (.*)\n((?:(?!## ).*\n)*)", (ROOT / "docs/recipes.md").read_text(), re.MULTILINE))


@pytest.fixture
def shell(zx):
    """Runs a script among the recipes' programs, and gives each line of its output as JSON."""
    zx.copy("orders.py")
    shutil.copytree(PROGRAMS / "recipes", zx.directory, dirs_exist_ok=True)

    def run(script):
        patient = script.replace("'launch ", "'launch --timeout 90 ")  # for a busy machine; a later one overrides it
        env = os.environ | {"PATH": os.path.dirname(ZXREPL) + os.pathsep + os.environ["PATH"]}
        done = subprocess.run(["sh", "-ec", patient], env=env, capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, ""), done.stdout
        return [json.loads(line) for line in done.stdout.splitlines()]

    return run


def cut_down(actual, shown):
    """`actual`, with only the keys that `shown` has."""
    if isinstance(actual, dict) and isinstance(shown, dict):
        return {key: cut_down(actual[key], shown[key]) for key in shown if key in actual}
    if isinstance(actual, list) and isinstance(shown, list) and len(actual) == len(shown):
        return list(map(cut_down, actual, shown))
    return actual


def transcript(recipe):
    lines = "".join(re.findall(r"```console\n(.*?)```", RECIPES[recipe], re.DOTALL)).splitlines()
    script = "\n".join(line.removeprefix("$ ") for line in lines if line.startswith("$ "))
    return script, [json.loads(line) for line in lines if not line.startswith("$ ")]


@pytest.mark.parametrize("recipe", RECIPES)
def test_a_recipe_gives_the_replies_that_it_shows(shell, recipe):
    script, shown = transcript(recipe)
    assert shown
    if "curl" in script:
        need(shutil.which("curl"), "apt install curl")
        script = script.replace("8000", str(free_port()))
    if "pause" in script:
        # Nothing says when a program has begun to hang. A reader whose pause came too early would try again too.
        eventually(lambda: cut_down(shell(script + " --keep-going || true"), shown) == shown, seconds=90)
    else:
        assert cut_down(shell(script), shown) == shown


def test_the_skill_is_small_and_its_examples_work(zx, shell):
    skill = zx.shell("skill").stdout
    assert skill.startswith("---\nname: zxrepl\ndescription: ")
    assert len(skill.encode()) < 3000
    stepped, looped, traced, failed, hung, ended = map(shell, re.findall(r"```sh\n(.*?)```", skill, re.DOTALL))
    assert stepped[-1]["changed"] == {"tax": "13.4", "total": "80.4"}
    assert looped[-1]["changed"] == {"rate": "0.0"}
    assert traced[-1]["rows"] == [["10", "0.0"], ["40", "0.1"], ["2", "0.0"]]
    assert failed[0]["test"] == "test_orders.py::test_ten_earn_the_bulk_discount"
    assert pick(hung[1], "state", "reason") == ("stopped", "pause") and hung[2]["stacks"]
    assert ended == [{"success": True}]


def test_the_headline_task_takes_one_call_and_1300_bytes(zx):
    zx.copy("orders.py")
    lines = ["launch orders.py -b orders.py:26", "p subtotal * 2", "next", "next", "continue"]
    output = zx.shell("--json", *(word for line in lines for word in ("-c", line))).stdout
    stop, value, first, second, end = map(json.loads, output.splitlines())
    assert (stop["line"], stop["callers"]) == (26, ["main orders.py:35", "<module> orders.py:40"])
    assert list(stop["locals"]) == ["customer", "items", "rules", "subtotal", "lines", "item"]
    assert (value["value"], first["code"], second["changed"]) == ("134.0", "total = subtotal + tax", {"total": "80.4"})
    assert pick(end, "exit_code", "output") == (0, "ACME: 80.40\nWRONG, expected 77.40\n")
    assert len(output.encode()) <= 1300
