"""What the keys of each `type` of configuration mean."""

import json
import os
import re
from collections.abc import Callable

from zxrepl.dap.framing import Json
from zxrepl.host.launch_json import files
from zxrepl.host.launch_json.configuration import Configuration
from zxrepl.language.errors import Failure

# They arrange the editor's windows. Here the program always has a terminal, and its output is in the reports.
_FOR_THE_EDITOR = (
    *("console", "terminal", "externalConsole", "runInTerminal", "internalConsoleOptions", "presentation", "purpose"),
    *("redirectOutput", "outputCapture", "showReturnValue", "valuesFormatting", "sourceLanguages"),
)
_REDIRECTION = re.compile(r"[12&]?>.*|\|")
# Flags of `go build` that only choose how to compile. Others, such as -toolexec, can name a program to run.
_PLAIN_GO_FLAG = re.compile(r"--?(tags|race|mod|trimpath|v|buildvcs|cover|gcflags|ldflags)(=.*)?|[^-].*|-[XNlsw]\b.*")


def translate(config: Configuration, adapter: str | None) -> Json:
    """The arguments of `launch` or `attach`. `adapter` is the one that the user has named, if any."""
    kind, request = config.text("type"), config.text("request") or "launch"
    if kind not in _TYPES and not adapter:
        hint = f"Known types: {', '.join(_TYPES)}. For one of your own adapters, add `--adapter NAME`."
        raise Failure("unsupported", f"{config.name!r} is of the type {kind!r}.", hint)
    if request not in ("launch", "attach"):
        raise config.mistake('`request` must be "launch" or "attach"')
    config.pass_over(*_FOR_THE_EDITOR)
    found = _TYPES.get(kind, _any_other)(config, request == "attach")
    if not any(found.get(key) for key in ("program", "module", "to")):
        if config.peek("cargo"):
            hint = "Run `cargo build`, and launch the executable."
            raise Failure("unsupported", f"{config.name!r} has cargo build its program, which zxrepl does not.", hint)
        raise config.mistake(
            f"nothing says what to {'attach to' if request == 'attach' else 'launch, as `program` would'}"
        )
    settings = found.pop("settings", {})
    return {
        "request": "attach" if found.get("to") else "launch",
        "settings": [f"{key}={json.dumps(value)}" for key, value in settings.items() if value not in (None, "", [])],
        **{key: value for key, value in found.items() if value},
    }


def _launching(config: Configuration, *program_keys: str, has_shell: bool = False) -> Json:
    cwd = config.path("cwd") or config.workspace
    has_shell |= isinstance(config.peek("args") or config.peek("arguments"), str)
    args, program = config.words("args", "arguments"), config.text(*program_keys, "program")
    found = {
        "cwd": cwd,
        "program": program and config.located(program, cwd),
        "args": args,
        "variables": _environment(config),
        "stop_on_entry": config.flag("stopOnEntry", "stopAtEntry"),
    }
    return found | _redirections(config, args, cwd) if has_shell else found


def _redirections(config: Configuration, args: list[str], cwd: str) -> Json:
    """Where the editor would hand the arguments to a shell, `< FILE` is a common way to give input."""
    kept, stdin, words = [], None, iter(args)
    for word in words:
        if word.startswith("<") and not word.endswith(">"):
            stdin = config.located(word[1:].strip() or next(words, ""), cwd)
        elif _REDIRECTION.fullmatch(word):
            rest = list(words) if word == "|" else [next(words, "")] if word.endswith(">") else []
            config.remarks.append(f"Not honoured: `{' '.join([word, *rest])}` in args.")
        else:
            kept.append(word)
    return {"args": kept, "stdin": stdin}


def _environment(config: Configuration) -> list[str]:
    variables: dict[str, object] = {}
    names = config.take("envFile")[1] or []
    for name in names if isinstance(names, list) else [names]:
        path = config.located(config.scalar(name, "envFile"))
        if os.path.exists(path):
            variables |= files.read_environment(path, config.env)
        else:
            config.remarks.append(f"The envFile {os.path.relpath(path, config.workspace)} does not exist.")
    for key in ("environment", "env"):
        variables |= _pairs(config, key)
    if unset := [name for name, value in variables.items() if value is None and name in config.env]:
        config.remarks.append(f"Not honoured: unsetting {', '.join(unset)}.")
    return [f"{name}={config.scalar(value, 'env')}" for name, value in variables.items() if value is not None]


def _pairs(config: Configuration, key: str) -> dict[str, object]:
    """An object; or a list of "NAME=VALUE", or of objects with a `name` and a `value`."""
    given = config.take(key)[1] or {}
    if isinstance(given, dict):
        return given
    pairs = {}
    for each in given if isinstance(given, list) else [given]:
        match each:
            case {"name": str(name)}:
                pairs[name] = each.get("value")
            case str():
                name, _, value = each.partition("=")
                pairs[name] = value
            case _:
                raise config.mistake(f"`{key}` must give names and their values")
    return pairs


def _address(host: object, port: object) -> str:
    return f"{host or '127.0.0.1'}:{port}" if port else ""


def _python(config: Configuration, attaches: bool) -> Json:
    config.pass_over("justMyCode", "subProcess", when=(True,))
    if config.peek("justMyCode") is False:
        config.pass_over("justMyCode")
        config.remarks.append("For justMyCode: false, use `step --libraries`; breakpoints in libraries always work.")
    if attaches:
        if config.peek("listen"):
            hint = "Have the program listen (`debugpy --listen`), and use `connect` in the configuration."
            raise Failure("unsupported", f"{config.name!r} waits for the program to dial in.", hint)
        server = config.table("connect") or {"host": config.text("host"), "port": config.text("port")}
        to = config.text("processId") or _address(server.get("host"), server.get("port"))
        return {"adapter": "debugpy", "to": to, "settings": dict([config.take("pathMappings")])}
    if config.peek("program") and config.peek("module"):
        raise config.mistake("it may have `program` or `module`, not both")
    default_file = os.path.join(config.workspace, ".env")
    has_default = not config.peek("envFile") and os.path.isfile(default_file)
    defaults = files.read_environment(default_file, config.env) if has_default else {}
    found, python = _launching(config), config.text("python", "pythonPath")
    return found | {
        "adapter": "debugpy",
        "module": config.text("module"),
        "python": config.located(python) if os.sep in python else python,
        "variables": [*(f"{name}={value}" for name, value in defaults.items()), *found["variables"]],
    }


def _node(config: Configuration, attaches: bool) -> Json:
    config.pass_over("outFiles", "smartStep", "resolveSourceMapLocations")  # Maps are read as their scripts load.
    config.pass_over("protocol", when=("inspector", "auto"))
    skipped = config.peek("skipFiles")
    if isinstance(skipped, list) and all(re.search("<node_internals>|node_modules", str(each)) for each in skipped):
        config.pass_over("skipFiles")
    settings: Json = {key: config.flag(key) for key in ("sourceMaps", "showAsyncStacks", "autoAttachChildProcesses")}
    found = {"adapter": "node", "settings": settings}
    if attaches:
        url = settings["websocketAddress"] = config.text("websocketAddress")
        settings |= {"localRoot": config.path("localRoot") or config.workspace, "remoteRoot": config.text("remoteRoot")}
        listener = re.sub(r"^\w+://|/.*", "", url) or _address(config.text("address"), config.text("port") or 9229)
        return found | {"to": config.text("processId") or listener}
    launch = _launching(config)
    runtime = config.text("runtimeExecutable")
    runtime = config.located(runtime, launch["cwd"]) if os.sep in runtime else runtime
    flags = [each for each in config.words("runtimeArgs") if not each.startswith("--inspect")]
    if program := launch["program"]:
        if not os.path.exists(program) and os.path.exists(f"{program}.js"):  # as `node app` would find it
            launch["program"] = f"{program}.js"
        settings |= {"runtimeExecutable": runtime, "runtimeArgs": flags}
    elif runtime or flags or launch["args"]:
        tool = config.located(os.path.join("node_modules", ".bin", runtime or "node"), launch["cwd"])
        launch |= {"program": tool if os.path.exists(tool) else runtime or "node", "args": flags + launch["args"]}
    return found | launch


def _go(config: Configuration, attaches: bool) -> Json:
    config.pass_over("debugAdapter", "apiVersion")
    config.pass_over("hideSystemGoroutines", when=(True,))
    config.pass_over("processId", when=(0,))  # It has the editor ask.
    mode = config.text("mode")
    if mode == "remote" or (attaches and mode in ("", "local")):
        listener = _address(config.text("host"), config.text("port"))
        return {"adapter": "delve", "to": listener if mode == "remote" else config.text("processId") or listener}
    if mode not in ("", "auto", "debug", "exec", "test", "core"):
        raise Failure("unsupported", f"{config.name!r} has the mode {mode!r}.")
    has_cwd, found = config.peek("cwd"), _launching(config)
    program = found["program"]
    if program and not has_cwd and mode != "exec":
        found["cwd"] = program if os.path.isdir(program) else os.path.dirname(program)
    flags = config.words("buildFlags")
    if not all(_PLAIN_GO_FLAG.fullmatch(each) and "-ext" not in each for each in flags):
        config.remarks.append(f"Not honoured, as they may run commands: the buildFlags `{' '.join(flags)}`.")
        flags = []
    is_test = mode == "test" or (mode in ("", "auto") and program.endswith("_test.go"))
    core = config.path("coreFilePath")
    return found | {"adapter": "delve", "test": is_test, "core": core, "settings": {"buildFlags": flags}}


def _native(config: Configuration, adapter: str, to: str, *program_keys: str, has_shell: bool = False) -> Json:
    """`to` is the process or the stub, if there is one to attach to."""
    key, mapped = config.take("sourceMap", "sourceFileMap", "pathSubstitutions")
    pairs = [list(pair) for pair in mapped.items()] if isinstance(mapped, dict) else mapped or []
    if not (isinstance(pairs, list) and all(map(_is_pair_of_strings, pairs))):
        config.remarks.append(f"Not honoured: {key}, which is not just pairs of directories.")
        pairs = []
    found = {"adapter": adapter, "settings": {"sourceMap": pairs, "disableASLR": config.flag("disableASLR")}}
    if to:
        config.pass_over("cwd")
        return found | {"to": to, "program": config.path(*program_keys, "program")}
    core = config.path("coreFile", "coreDumpPath")
    return found | _launching(config, *program_keys, has_shell=has_shell) | {"core": core}


def _is_pair_of_strings(value: object) -> bool:
    return isinstance(value, list) and [type(each) for each in value] == [str, str]


def _lldb(config: Configuration, attaches: bool) -> Json:
    """CodeLLDB's type and lldb-dap's, which agree wherever they both have a key."""
    to = config.text("pid") or _address(config.text("gdb-remote-hostname"), config.text("gdb-remote-port"))
    if attaches and not (to or config.peek("coreFile")):
        to = os.path.basename(config.text("program"))
    found = _native(config, "lldb", to)
    streams = config.peek("stdio")
    if not to and isinstance(streams, list) and streams and not any(streams[1:]):
        name = config.take("stdio")[1][0]
        found["stdin"] = name and config.located(config.scalar(name, "stdio"), found["cwd"])
    return found


def _cppdbg(config: Configuration, attaches: bool) -> Json:
    setup = config.peek("setupCommands")
    if isinstance(setup, list) and all("-enable-pretty-printing" in str(each) for each in setup):
        config.pass_over("setupCommands")
    adapter = "lldb" if config.text("MIMode") == "lldb" else "gdb"
    to = config.text("miDebuggerServerAddress", "processId")
    return _native(config, adapter, to, has_shell=True)


def _gdb(config: Configuration, attaches: bool) -> Json:
    """The type of Native Debug, whose `target` is the program, the pid or the stub; and that of Eclipse CDT."""
    config.pass_over("remote")
    if attaches:
        return _native(config, "gdb", config.text("target", "processId"), "executable")
    return _native(config, "gdb", "", "target", has_shell=True)


def _any_other(config: Configuration, attaches: bool) -> Json:
    """The user has named the adapter, so it gets the keys that only it can know."""
    to = config.text("processId", "pid") or _address(config.text("host"), config.text("port")) if attaches else ""
    found = {"to": to} if attaches else _launching(config)
    return found | {"settings": config.take_rest()}


_TYPES: dict[str, Callable[[Configuration, bool], Json]] = {
    "debugpy": _python,
    "python": _python,
    "node": _node,
    "pwa-node": _node,
    "go": _go,
    "lldb": _lldb,
    "lldb-dap": _lldb,
    "lldb-vscode": _lldb,
    "cppdbg": _cppdbg,
    "gdb": _gdb,
}
