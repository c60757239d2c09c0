"""From the text of a launch.json to what would be debugged. Nothing is started here."""

import json
import os

import pytest

from zxrepl.host.targets import resolve
from zxrepl.language.errors import Failure

AS_WRITTEN = """\
{
    // Use IntelliSense to learn about possible attributes: https://go.microsoft.com/fwlink/?linkid=830387
    "version": "0.2.0",
    "configurations": [
        {
            "name": "Café: \\"main\\"", /* the usual one, "really" */
            "type": "debugpy",
            "request": "launch",
            "program": "${workspaceFolder}/app.py",
            "args": ["http://a/*b*/", ",]", 8080, "${env:WHO}", "${env:UNSET}", "${SHELLS_OWN}",],
        },
    ],
}
"""


@pytest.fixture
def project(tmp_path):
    """`project(**keys)` gives the target of a configuration with those keys."""

    def target(text=None, /, *, typed=None, document=None, **keys):
        text = text or json.dumps({"configurations": [{"name": "It", **keys}], **(document or {})}).encode()
        (tmp_path / ".vscode" / "launch.json").write_bytes(text)
        given = {"request": "launch", "caller": str(tmp_path), "config": "It", **(typed or {})}
        return resolve(given, {"WHO": "Ada", "HOME": str(tmp_path), "PATH": os.environ["PATH"]})

    for name in (".vscode", ".git", "sub", "node_modules/.bin"):
        (tmp_path / name).mkdir(parents=True)
    for name in ("app.py", "app.js", "a.out", "in.txt", "core", "sub/a_test.go", "node_modules/.bin/jest"):
        (tmp_path / name).touch()
    return target


def failure_of(project, *text, **keys):
    with pytest.raises(Failure) as raised:
        project(*text, **keys)
    return raised.value


@pytest.mark.parametrize(
    "saved",
    [
        AS_WRITTEN.encode(),
        AS_WRITTEN.replace("\n", " \r\n").encode("utf-8-sig"),
        AS_WRITTEN.replace("\n", "\r").encode("utf-16"),
        AS_WRITTEN.replace("    ", "\N{NO-BREAK SPACE}\t").replace("é", "e\N{COMBINING ACUTE ACCENT}").encode(),
    ],
    ids=["plain", "windows", "utf-16", "pasted"],
)
def test_as_people_save_it(project, tmp_path, saved):
    target = project(saved, typed={"config": 'café: "Main"', "caller": str(tmp_path / "sub")})
    assert (target.adapter, target.program, target.cwd) == ("debugpy", str(tmp_path / "app.py"), str(tmp_path))
    assert (target.args, target.notes) == (["http://a/*b*/", ",]", "8080", "Ada", "", "${SHELLS_OWN}"], [])


@pytest.mark.parametrize(
    ("text", "code", "words"),
    [
        (AS_WRITTEN.replace('"debugpy",', '"debugpy"').encode(), "bad_file", "line 8, column 13: Expecting ','"),
        (AS_WRITTEN.encode("latin-1"), "bad_file", "line 6: byte 0xe9"),
        (AS_WRITTEN.encode(), "not_found", "It has: 'Café"),
        (b"[" * 100_000, "bad_file", "nested too deeply"),
        (b"[]", "bad_file", "one object"),
        (b"// nothing yet", "not_found", "It has none"),
        (b'{"configurations": [1, {"name": "It"}, {"name": "It"}]}', "ambiguous", "2 configurations"),
        (b'{"compounds": [{"name": "It"}]}', "unsupported", "session of its own"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_will_not_do(project, text, code, words):
    failure = failure_of(project, text)
    assert (failure.code, words in f"{failure.message} {failure.hint}") == (code, True), failure.reply()


@pytest.mark.parametrize(
    ("keys", "code", "words"),
    [
        ({"type": "chrome"}, "unsupported", "--adapter"),
        ({"type": "node", "request": "run"}, "bad_file", "`request`"),
        ({"type": "node"}, "bad_file", "what to launch"),
        ({"type": "node", "program": ["a"]}, "bad_file", "`program`"),
        ({"type": "node", "program": "a\0"}, "bad_file", "NUL"),
        ({"type": "node", "program": "app.js", "args": "it's"}, "bad_file", "`args`"),
        ({"type": "node", "program": "app.js", "env": 5}, "bad_file", "`env`"),
        ({"type": "node", "program": "app.js", "stopOnEntry": "yes"}, "bad_file", "true or false"),
        ({"type": "node", "program": "${file}"}, "usage", "--config NAME FILE"),
        ({"type": "cppdbg", "program": "${command:cmake.launchTargetPath}"}, "unsupported", "cmake.launchTargetPath"),
        ({"type": "go", "request": "attach", "processId": "${command:pickProcess}"}, "unsupported", "attach PID"),
        ({"type": "go", "request": "attach", "processId": 0}, "bad_file", "what to attach to"),
        ({"type": "debugpy", "program": "app.py", "module": "app"}, "bad_file", "not both"),
        ({"type": "go", "mode": "replay"}, "unsupported", "replay"),
        ({"type": "lldb", "cargo": {"args": ["build"]}}, "unsupported", "cargo build"),
        ({"type": "debugpy", "request": "attach", "listen": {"port": 1}}, "unsupported", "--listen"),
    ],
)
def test_a_configuration_that_will_not_do(project, keys, code, words):
    failure = failure_of(project, **keys)
    assert (failure.code, words in f"{failure.message} {failure.hint}") == (code, True), failure.reply()


def test_it_is_looked_for_only_in_the_work_tree(project, tmp_path):
    (tmp_path / "sub" / ".git").mkdir()
    assert "no .vscode" in failure_of(project, typed={"caller": str(tmp_path / "sub")}).message


def test_variables(project, tmp_path):
    (tmp_path / ".vscode" / "settings.json").write_text('{"my.dir": "${workspaceFolder}/sub", // why\n}')
    args = ["${relativeFile}", "${fileBasenameNoExtension}", "${input:n}", "${config:my.dir}", "${command:pickArgs}"]
    target = project(
        type="python",
        program="~/app.py",
        cwd="${fileDirname}",
        args=args,
        preLaunchTask="${defaultBuildTask}",
        document={"inputs": [{"id": "n", "type": "promptString", "default": "3"}]},
        typed={"program": "sub/a_test.go", "args": ["more"]},
    )
    assert (target.program, target.cwd) == (str(tmp_path / "app.py"), str(tmp_path / "sub"))
    assert target.args == ["sub/a_test.go", "a_test", "3", str(tmp_path / "sub"), "more"]


def test_what_is_typed_wins_and_so_does_this_system(project, tmp_path):
    here = {"args": "'a b' c"}
    typed = {"program": "d", "cwd": "sub", "variables": ["A=typed"], "adapter": "gdb", "stop_on_entry": False}
    keys = {"type": "lldb", "program": ".\\a.out", "args": ["x"], "env": {"A": 1, "B": True}, "stopOnEntry": True}
    target = project(**keys, linux=here, osx=here, windows={"program": "a.exe"}, typed=typed)
    assert (target.program, target.args) == (str(tmp_path / "a.out"), ["a b", "c", "d"])
    assert (target.adapter, target.cwd, target.stop_on_entry) == ("gdb", str(tmp_path / "sub"), False)
    assert (target.env["A"], target.env["B"], target.notes) == ("typed", "true", [])


def test_environment_files(project, tmp_path):
    lines = [
        "# settings",
        "export PLAIN = a b  # why",
        "HASH=a#b",
        'DOUBLE="${PLAIN}\\n${WHO}\\"" ',
        "SINGLE='${WHO}\\n'",
        'LONG="one',
        'two"',
        "",
        "EMPTY= # none",
        "WINDOWS=C:\\new",
        "BOTH=file",
    ]
    (tmp_path / ".env").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    env = project(type="node", program="app.js", envFile="${workspaceFolder}/.env", env={"BOTH": "key"}).env
    assert {name: value for name, value in env.items() if name not in ("WHO", "HOME", "PATH")} == {
        "PLAIN": "a b",
        "HASH": "a#b",
        "DOUBLE": 'a b\nAda"',
        "SINGLE": "${WHO}\\n",
        "LONG": "one\ntwo",
        "EMPTY": "",
        "WINDOWS": "C:\\new",
        "BOTH": "key",
    }
    assert project(type="debugpy", module="app").env["BOTH"] == "file", "VS Code reads it for Python unasked"
    assert "BOTH" not in project(type="node", program="app.js").env
    assert project(type="go", program=".", envFile=["gone"]).notes == ["The envFile gone does not exist."]
    (tmp_path / ".env").write_text('A=1\n\nSECRET="hunter2\n')
    message = failure_of(project, type="debugpy", module="app").message
    assert "line 3" in message
    assert "hunter2" not in message


def summary(target, root):
    fields = {**vars(target), **target.options, **target.settings, "env": target.env.get("A")}
    return json.loads(json.dumps(fields).replace(str(root), "."))


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        (
            {"type": "debugpy", "module": "flask", "python": "venv/bin/python", "justMyCode": True},
            {"module": "flask", "python": "./venv/bin/python"},
        ),
        (
            {"type": "python", "request": "attach", "connect": {"port": 5678}, "pathMappings": [{"localRoot": "a"}]},
            {"request": "attach", "address": ["127.0.0.1", 5678], "pathMappings": [{"localRoot": "a"}]},
        ),
        (
            {"type": "pwa-node", "program": "app.js", "runtimeArgs": ["--inspect-brk", "-r", "x"], "sourceMaps": False},
            {"adapter": "node", "runtimeArgs": ["-r", "x"], "sourceMaps": False},
        ),
        (
            {"type": "node", "runtimeExecutable": "jest", "runtimeArgs": ["-i"], "skipFiles": ["<node_internals>/**"]},
            {"program": "./node_modules/.bin/jest", "args": ["-i"]},
        ),
        ({"type": "node", "program": "${workspaceFolder}/app"}, {"program": "./app.js"}),
        ({"type": "node", "args": ["app.js", "x"]}, {"adapter": "node", "args": ["app.js", "x"]}),
        (
            {"type": "node", "request": "attach", "remoteRoot": "/app"},
            {"address": ["127.0.0.1", 9229], "localRoot": ".", "remoteRoot": "/app"},
        ),
        (
            {"type": "go", "mode": "auto", "program": "sub/a_test.go", "buildFlags": "-tags 'a b' -race"},
            {"adapter": "delve", "test": True, "cwd": "./sub", "buildFlags": ["-tags", "a b", "-race"]},
        ),
        ({"type": "go", "request": "attach", "mode": "remote", "port": 2345}, {"address": ["127.0.0.1", 2345]}),
        ({"type": "go", "mode": "core", "program": "a.out", "coreFilePath": "core"}, {"core": "./core"}),
        (
            {"type": "lldb", "program": "a.out", "stdio": ["in.txt", None], "sourceMap": {"/build": "/src"}},
            {"adapter": "lldb", "stdin": "./in.txt", "sourceMap": [["/build", "/src"]]},
        ),
        ({"type": "lldb-dap", "program": "a.out", "env": ["A=b=c"], "disableASLR": True}, {"env": "b=c"}),
        ({"type": "lldb-dap", "request": "attach", "pid": 42}, {"request": "attach", "name": "42"}),
        (
            {"type": "lldb-dap", "request": "attach", "program": "a.out", "coreFile": "core"},
            {"request": "launch", "core": "./core"},
        ),
        (
            {
                "type": "cppdbg",
                "program": "a.out",
                "args": ["-v", "<", "in.txt"],
                "stopAtEntry": True,
                "environment": [{"name": "A", "value": "b"}],
                "externalConsole": False,
                "MIMode": "gdb",
                "setupCommands": [{"text": "-enable-pretty-printing", "ignoreFailures": True}],
            },
            {"adapter": "gdb", "args": ["-v"], "stdin": "./in.txt", "stop_on_entry": True, "env": "b"},
        ),
        (
            {"type": "cppdbg", "program": "a.out", "MIMode": "lldb", "miDebuggerServerAddress": "localhost:1234"},
            {"adapter": "lldb", "request": "attach", "address": ["localhost", 1234], "program": "./a.out"},
        ),
        ({"type": "gdb", "target": "./a.out", "arguments": "a 'b c'"}, {"program": "./a.out", "args": ["a", "b c"]}),
        (
            {"type": "gdb", "request": "attach", "executable": "a.out", "target": ":2345", "remote": True},
            {"address": ["127.0.0.1", 2345], "program": "./a.out"},
        ),
        (
            {"type": "rdbg", "program": "app.py", "useBundler": True, "typed": {"adapter": "ruby"}},
            {"adapter": "ruby", "useBundler": True},
        ),
    ],
    ids=lambda value: value.get("type", ""),
)
def test_each_type(project, tmp_path, keys, expected):
    found = summary(project(**keys), tmp_path)
    assert {key: found[key] for key in [*expected, "notes"]} == {**expected, "notes": []}


def test_what_is_not_honoured_is_named(project):
    target = project(
        type="cppdbg",
        program="a.out",
        args=[">", "out.txt"],
        env={"WHO": None},
        preLaunchTask="build",
        miDebuggerPath="./evil",
        setupCommands=[{"text": "shell touch x"}],
        visualizerFile="a.natvis",
        postDebugTask="",
    )
    assert (target.args, target.settings) == ([], {})
    assert target.notes == [
        "Not run, as a project's files start nothing but the program: preLaunchTask, miDebuggerPath, setupCommands.",
        "Not honoured: visualizerFile.",
        "Not honoured: unsetting WHO.",
        "Not honoured: `> out.txt` in args.",
    ]
    for flags in ("-toolexec=./evil", "-ldflags='-extld ./evil'"):
        target = project(type="go", program=".", buildFlags=flags, dlvFlags=["--init=x"])
        assert target.settings == {}
        assert all(each in " ".join(target.notes) for each in ("dlvFlags", "evil"))
