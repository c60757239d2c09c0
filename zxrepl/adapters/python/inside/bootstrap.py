"""The script that a debugged Python starts in. It connects to the daemon, then runs the program as Python would.

    bootstrap.py [--module] launch|child SOCKET DEBUGPY --file TARGET [ARG...]
    bootstrap.py [--module] spare - DEBUGPY --file TARGET [ARG...]
    bootstrap.py child SOCKET DEBUGPY --code CODE [ARG...]
    bootstrap.py inject SOCKET DEBUGPY --pid PID

The form is the one that pydevd gives to a child's command line.
"""

from __future__ import annotations

import sys

if sys.version_info < (3, 8):  # noqa: UP036
    sys.exit("This Python is too old.")
_ADDS_TO_PATH = not (sys.flags.isolated or getattr(sys.flags, "safe_path", False))
if __name__ == "__main__" and _ADDS_TO_PATH:
    del sys.path[0]
_MODULES_AT_START = set(sys.modules)

import contextlib  # noqa: E402
import gc  # noqa: E402
import importlib.machinery  # noqa: E402
import importlib.util  # noqa: E402
import os  # noqa: E402
import socket  # noqa: E402
import types  # noqa: E402

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Iterator

_HERE = os.path.dirname(__file__)
# pydevd imports these for a console that we never use, and they take a third of its start-up.
_UNUSED = ("xmlrpc", "xmlrpc.client", "xmlrpc.server", "http", "http.server")
# Until it has looked for another debugger this calls no Python code, in which that debugger might halt it.
_INJECTED = """
import os, sys, _io
holder = getattr(sys.modules.get("_pydevd_bundle.pydevd_constants"), "GlobalDebuggerHolder", None)
if holder and holder.global_dbg and not holder.global_dbg.pydb_disposed:
    os.mkdir({address!r} + ".taken")
else:
    names = dict(__name__="_zxrepl_bootstrap", __file__={bootstrap!r})
    exec(compile(_io.FileIO({bootstrap!r}).readall(), {bootstrap!r}, "exec"), names)
    name = os.path.basename(sys.argv[0])
    names["connect"]({address!r}, {debugpy_directory!r}, name, optional=True, is_running=True)
"""


def main() -> None:
    is_module = sys.argv[1] == "--module"
    role, address, debugpy_directory, form, target, *arguments = sys.argv[1 + is_module :]
    if role == "inject":
        return _inject(int(target), address, debugpy_directory)
    if role == "spare":
        _import_debugger(debugpy_directory)
        address = importlib.import_module("_zxrepl.waiting").until_wanted()
    program = Program("--module" if is_module else form, target, arguments)
    session = connect(address, debugpy_directory, program.name, optional=role == "child")
    return program.run(session)


class Program:
    """Whatever would stop it from starting does so here, before the daemon is told of it."""

    def __init__(self, form: str, target: str, arguments: list[str]) -> None:
        self.module = target if form == "--module" else None
        self.name = target if self.module else "-c" if form == "--code" else os.path.basename(target)
        self.main = types.ModuleType("__main__")
        self.code: types.CodeType | None = None
        self.argv = [{"--module": "-m", "--code": "-c"}.get(form, target), *arguments]
        self.original_argv = [self.argv[0], *[target] * (form != "--file"), *arguments]
        self.path_entry: str | None
        try:
            self.path_entry = self._load(form, target)
        except (SyntaxError, OSError, ValueError) as error:
            sys.excepthook(type(error), error.with_traceback(None), None)
            sys.exit(1 if isinstance(error, SyntaxError) else 2)

    def _load(self, form: str, target: str) -> str | None:
        """Returns what Python would put first on `sys.path`."""
        if form == "--code":
            self.code = compile(target, "<string>", "exec", dont_inherit=True)
            return "" if _ADDS_TO_PATH else None
        if self.module:
            top = target.partition(".")[0]
            local = _ADDS_TO_PATH and importlib.machinery.PathFinder.find_spec(top, [os.getcwd()])
            if not local and not (top and importlib.util.find_spec(top)):
                sys.exit(f"No module named {target}")
            return os.getcwd() if _ADDS_TO_PATH else None
        path = os.path.join(os.getcwd(), target) if sys.version_info >= (3, 9) else target
        if os.path.isdir(path) or path.endswith((".zip", ".pyz")):
            return path
        with open(path, "rb") as script:
            self.code = compile(script.read(), path, "exec", dont_inherit=True)
        loader = importlib.machinery.SourceFileLoader("__main__", path)
        vars(self.main).update(__file__=path, __cached__=None, __loader__=loader)
        return os.path.dirname(os.path.realpath(path)) if _ADDS_TO_PATH else None

    def run(self, session: Any) -> None:
        import runpy

        vars(self.main).update(__builtins__=sys.modules["builtins"], __annotations__={})
        # Our own module must outlive its place in `sys.modules`.
        sys.modules["_zxrepl_bootstrap"], sys.modules["__main__"] = sys.modules["__main__"], self.main
        sys.argv[:] = self.argv
        if hasattr(sys, "orig_argv"):
            sys.orig_argv[1:] = self.original_argv
        if self.path_entry is not None:
            sys.path.insert(0, self.path_entry)
            _forget_shadowed_modules(self.path_entry or ".")
        try:
            if session:
                self._watch_tests()
                session.before_first_line(self.module)
            if self.code is None:
                runpy._run_module_as_main(self.module or "__main__", alter_argv=bool(self.module))  # type: ignore[attr-defined]
            elif session:
                exec(self.code, vars(self.main))
            else:
                # Left to itself, pydevd on 3.12 takes an exception for uncaught only where it leaves `runpy`.
                runpy._run_code(self.code, vars(self.main), None, "__main__", None, None, self.code.co_filename)  # type: ignore[attr-defined]
        except SystemExit:
            raise
        except BaseException as error:
            if session:
                session.after_uncaught(error)
            sys.excepthook = _without_our_frames(sys.excepthook)
            raise

    def _watch_tests(self) -> None:
        if self.name in ("pytest", "py.test", "unittest"):
            watcher = importlib.import_module("_zxrepl.failing_tests")
            watcher.watch_unittest() if self.name == "unittest" else watcher.watch_pytest()


def _forget_shadowed_modules(directory: str) -> None:
    """The program's own `queue.py` must win over the standard one, though the debugger has imported that."""
    with contextlib.suppress(OSError):
        own = {name[:-3] for name in os.listdir(directory) if name.endswith(".py")}
        for name in own.intersection(sys.modules).difference(_MODULES_AT_START, sys.builtin_module_names):
            del sys.modules[name]


def _without_our_frames(hook: Callable[..., Any]) -> Callable[..., Any]:
    def report(kind: Any, error: BaseException, traceback: Any) -> Any:
        while traceback and traceback.tb_frame.f_globals.keys() & {"_MODULES_AT_START", "_zxrepl_child"}:
            traceback = traceback.tb_next
        return hook(kind, error.with_traceback(traceback), traceback)

    return report


def connect(
    address: str, debugpy_directory: str, name: str, *, optional: bool = False, is_running: bool = False
) -> Any:
    """Returns the `session` module, or None if the agent is not in place."""
    stream = socket.socket(socket.AF_UNIX)
    try:
        stream.connect(address)
    except OSError:
        stream.close()
        if optional:
            return None  # The debugger has left. Its leaving must not break the program.
        raise
    session = _import_debugger(debugpy_directory, is_alone=not is_running)

    def hello() -> dict[str, Any]:
        return {"pid": os.getpid(), "name": name, "agent": bool(session), "path": sys.path}

    if session:
        session.start(stream, debugpy_directory, hello, wait=not is_running)
    else:
        _connect_publicly(stream, hello())
    return session


def _import_debugger(debugpy_directory: str, *, is_alone: bool = True) -> Any:
    with _traceless_import(), _hurried() if is_alone else contextlib.nullcontext():
        _load_package("debugpy", debugpy_directory)
        try:
            _load_package("_zxrepl", _HERE)
            if os.environ.get("GEVENT_SUPPORT", "").lower() in ("1", "true", "yes"):
                return None  # pydevd then keeps copies of `threading` and more, which the agent knows nothing of.
            importlib.import_module("debugpy._vendored.force_pydevd")
            return importlib.import_module("_zxrepl.session")
        except (ImportError, AttributeError):
            return None


@contextlib.contextmanager
def _traceless_import() -> Iterator[None]:
    """Importing pydevd changes the environment and the import path. Put both back."""
    environment, path, writes_none = dict(os.environ), list(sys.path), sys.dont_write_bytecode
    sys.dont_write_bytecode = False  # Or each launch on a Python other than zxrepl's compiles pydevd, for a second.
    os.environ["PYDEVD_DISABLE_FILE_VALIDATION"] = "1"
    if sys.version_info >= (3, 12):
        os.environ["PYDEVD_USE_CYTHON"] = "NO"  # See `tracers`: with most events disabled, that is the faster.
    try:
        yield
    finally:
        sys.path[:], sys.dont_write_bytecode = path, writes_none
        for name in set(os.environ) - set(environment):
            del os.environ[name]
        os.environ.update((name, value) for name, value in environment.items() if os.environ.get(name) != value)


@contextlib.contextmanager
def _hurried() -> Iterator[None]:
    """Short cuts for an import, while the program has no thread that could notice them."""
    hollow = {name: _Hollow(name) for name in _UNUSED if name.partition(".")[0] not in sys.modules}
    sys.modules.update(hollow)
    collects = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        for name in hollow:
            del sys.modules[name]
        if collects:
            gc.enable()


class _Hollow(types.ModuleType):
    """Stands in for a module whose names are checked for, but never used."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return sys.modules.get(f"{self.__name__}.{name}") or type(name, (), {})


def _load_package(name: str, directory: str) -> None:
    """Import one package from a directory that is not on the path."""
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, os.path.join(directory, "__init__.py"))
        assert spec
        assert spec.loader
        sys.modules[name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[name])


def _connect_publicly(stream: socket.socket, hello: dict[str, Any]) -> None:
    import json

    body = json.dumps({"seq": 1, "type": "event", "event": "zxrepl.hello", "body": hello}).encode()
    with stream, stream.makefile("rb") as answer:
        stream.sendall(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        length = int(answer.readline().split()[1])
        where = json.loads(answer.read(length + 2))["body"]
    debugpy = sys.modules["debugpy"]
    with _traceless_import():
        # A child would be given the token on its command line, for every user to read.
        debugpy.configure(subProcess=False)
    debugpy.connect(("127.0.0.1", where["port"]), access_token=where["token"])
    debugpy.wait_for_client()


def _inject(pid: int, address: str, debugpy_directory: str) -> None:
    """Have another process run `connect`, through the gdb or lldb script that debugpy carries."""
    sys.path.append(os.path.join(debugpy_directory, "_vendored", "pydevd", "pydevd_attach_to_process"))
    injector = importlib.import_module("add_code_to_python_process")
    code = _INJECTED.format(bootstrap=__file__, address=address, debugpy_directory=debugpy_directory)
    # What gdb says explains a failure. The injector's own account would bury it under the command line.
    with contextlib.redirect_stdout(None), contextlib.suppress(injector.subprocess.CalledProcessError):
        # The code passes through a shell and gdb, so it may hold no quotes.
        injector.run_python_code(pid, f"exec(bytes({list(code.encode())}), dict())", connect_debugger_tracing=True)


if __name__ == "__main__":
    main()
