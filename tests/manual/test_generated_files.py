import re
import shutil
import subprocess

import pytest
from support.driver import ROOT
from support.processes import need

from zxrepl.adapters.registry import BUILT_IN
from zxrepl.language.replies import RunReport
from zxrepl.language.table import COMMANDS
from zxrepl.manual import prose
from zxrepl.manual.completions.offers import ADAPTERS
from zxrepl.manual.files import generated_files

FILES = generated_files()


@pytest.mark.parametrize("name", FILES)
def test_the_committed_file_is_current(name):
    is_current = (ROOT / name).read_text("utf-8") == FILES[name]
    assert is_current, f"{name} is stale: run `python -m zxrepl.manual`"


def test_the_manual_page_is_clean_and_names_every_command():
    mandoc = need(shutil.which("mandoc"), "apt-get install mandoc")
    page = FILES["man/zxrepl.1"]
    lint = subprocess.run([mandoc, "-T", "lint"], input=page, capture_output=True, text=True)
    assert (lint.returncode, lint.stdout + lint.stderr) == (0, "")
    shown = subprocess.run([mandoc, "-T", "ascii"], input=page, capture_output=True, text=True).stdout
    shown = re.sub(".\b", "", shown)
    assert [command.usage for command in COMMANDS.values() if command.usage not in shown] == []


def test_every_link_in_the_reference_leads_to_one_heading():
    text = FILES["docs/reference.md"]
    anchors = [re.sub("[^a-z0-9 -]", "", title.lower()).replace(" ", "-") for title in re.findall("(?m)^#+ (.*)", text)]
    assert {link for link in re.findall(r"\]\(#(.*?)\)", text) if anchors.count(link) != 1} == set()


def test_what_the_manual_lists_by_hand_exists():
    assert set(ADAPTERS) == set(BUILT_IN)
    assert prose.RUN_REPORT.keys() <= RunReport.__annotations__.keys()


def test_the_command_prints_them_and_starts_no_daemon(zx):
    assert zx.shell("--man").stdout == FILES["man/zxrepl.1"]
    assert zx.shell("--completion", "zsh").stdout == FILES["completions/zsh/_zxrepl"]
    status, [reply] = zx.shell_json("--completion", "csh")
    assert (status, reply["hint"]) == (2, "The shells are bash, zsh, fish.")
    assert list(zx.runtime.iterdir()) == []
