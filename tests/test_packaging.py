"""zxrepl as a user installs it: from a wheel or a git URL, into an environment of its own."""

import json
import shutil
import subprocess
import sys
import sysconfig
import venv

import pytest
from support.driver import ROOT
from support.processes import need


def run(*argv, **options):
    return subprocess.run([*map(str, argv)], check=True, capture_output=True, text=True, **options).stdout


@pytest.fixture
def repository(tmp_path):
    """The working tree as a commit, so that what is tested is what is here now."""
    need(shutil.which("git"), "apt install git")
    copy = tmp_path / "repository"
    for name in ("zxrepl", "completions", "man"):
        shutil.copytree(ROOT / name, copy / name)
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, copy)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Test"]):
        run(*git, *arguments, cwd=copy)
    return copy


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_installed_elsewhere(zx, repository, tmp_path, route, monkeypatch):
    pip, quickly = [sys.executable, "-m", "pip"], ["--no-deps", "--no-build-isolation"]
    source = f"git+file://{repository}"
    if route == "wheel":
        run(*pip, "wheel", *quickly, "--wheel-dir", tmp_path, repository)
        source = next(tmp_path.glob("zxrepl-*.whl"))
    home = tmp_path / "home"
    venv.create(home)
    # Its dependencies are borrowed from the test's environment, in place of fetching them all again.
    (next(home.glob("lib/*/site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    run(home / "bin/python", "-m", "pip", "install", "--ignore-installed", *quickly, source)
    shutil.rmtree(repository)
    monkeypatch.delenv("VIRTUAL_ENV")
    zx.copy("orders.py")

    assert str(home) in run(home / "bin/python", "-c", "import zxrepl; print(zxrepl.__file__)")
    lines = run(home / "bin/zxrepl", "--json", "-c", "launch orders.py -b orders.py:26", "-c", "stack 1").splitlines()
    assert json.loads(lines[1])["frames"][0] == {"index": 0, "function": "invoice", "file": "orders.py", "line": 26}
    assert run(home / "bin/zxrepl", "skill").startswith("---")
    shared = {path.name for path in (home / "share").rglob("*") if path.is_file()}
    assert shared >= {"zxrepl.1", "zxrepl", "_zxrepl", "zxrepl.fish", "zxrepl-fx.1"}
    assert "cli" in run(home / "bin/zxrepl-fx", "cli", "--help")
