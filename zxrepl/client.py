"""Finding a session's daemon, starting it if need be, and exchanging lines with it.

Every one-shot call runs this, so it imports only what the interpreter has loaded already, and `_socket`. The `socket`
and `json` modules would double the time of a call.
"""

import _socket
import os
import sys

from zxrepl import __version__

_SOCKET_PATH_BYTES = 70  # The system allows about 104, and a run's own sockets lie a little deeper.
_QUIET_SECONDS = 2.0
_PROOF_OF_LIFE_SECONDS = 5.0
_START_SECONDS = 10.0
_RETRY = b'{"success":false,"error":"daemon","retry":true'
_ESCAPES = {code: f"\\u{code:04x}" for code in range(32)} | {ord('"'): '\\"', ord("\\"): "\\\\"}
_INHERITED = ("PATH", "HOME", "LANG", "LD_LIBRARY_PATH", "XDG_CONFIG_HOME")


class Unreachable(Exception):
    """The daemon cannot be reached. `reply` says so as a failed command would."""

    def __init__(self, message: str, hint: str, code: str = "daemon") -> None:
        super().__init__(message)
        self.reply = encode(f'{{"success":false,"error":"{code}","message":{quote(message)},"hint":{quote(hint)}}}\n')


def quote(text: str) -> str:
    """A JSON string."""
    return (
        '"' + (text.replace("\\", "\\\\").replace('"', '\\"') if text.isprintable() else text.translate(_ESCAPES)) + '"'
    )


def encode(text: str) -> bytes:
    # What Python makes of a byte that is not UTF-8 comes out as a JSON escape.
    return text.encode(errors="backslashreplace")


def _digest(text: str) -> str:
    return f"{int.from_bytes(encode(text), 'big') % 0xFFFFFFFFFFC5:012x}"


def working_directory() -> str:
    try:
        return os.getcwd()
    except OSError:
        return "/"


def default_session(directory: str | None = None) -> str:
    """`$ZXREPL_SESSION`; else a name for the git work tree around the directory; else "default"."""
    if name := os.environ.get("ZXREPL_SESSION"):
        return name
    directory = directory or working_directory()
    while directory:
        if os.access(directory + "/.git", os.F_OK):
            return f"{directory.rpartition('/')[2]}-{_digest(directory)[-6:]}"
        directory = directory.rpartition("/")[0]
    return "default"


def runtime_directory() -> str:
    """Not from `$TMPDIR` or `$XDG_RUNTIME_DIR`: a person and an agent must meet, and their environments differ."""
    chosen = os.environ.get("ZXREPL_RUNTIME_DIR")
    return os.path.abspath(chosen) if chosen else f"/tmp/zxrepl-{os.getuid()}"


def check_private(directory: str) -> None:
    """Make the directory if it is missing. Whoever else could write there could pose as our daemon."""
    try:
        if not os.access(directory, os.F_OK):
            os.makedirs(directory, 0o700, exist_ok=True)
        status = os.stat(directory)
        if {status.st_uid, os.lstat(directory).st_uid} != {os.getuid()}:
            raise Unreachable(
                f"{directory} belongs to another user.", "Set ZXREPL_RUNTIME_DIR to one of yours.", "permission"
            )
        if status.st_mode & 0o022:
            raise Unreachable(
                f"Other users can write to {directory}.", "Run `chmod 700` on it, or choose another.", "permission"
            )
    except OSError as error:
        raise Unreachable(f"Cannot use {directory}: {error.strerror}.", "Set ZXREPL_RUNTIME_DIR.") from None


class Paths:
    """Where one session's files are. No session name appears in a path, so any name will do."""

    def __init__(self, session: str | None = None) -> None:
        self.session = session or default_session()
        self.directory = self.socket_directory = runtime_directory()
        base = near = f"{self.directory}/{_digest(self.session)}"
        if len(encode(base)) > _SOCKET_PATH_BYTES:
            self.socket_directory = f"/tmp/zxrepl-{os.getuid()}"
            near = f"{self.socket_directory}/{_digest(base)}"
        self.socket, self.scratch = f"{near}.sock", f"{near}.d"
        self.lock, self.log, self.saved = f"{base}.lock", f"{base}.log", f"{base}.json"
        self.journal, self.input = f"{base}.journal", f"{base}.input"


class Connection:
    """One connection to a session. It answers one request at a time; open another to interrupt a long one."""

    def __init__(self, session: str | None = None, client: str | None = None, cwd: str | None = None) -> None:
        self.paths = Paths(session or default_session(cwd))
        self.client = client
        self.cwd = cwd
        self._socket: _socket.socket | None = None
        self._unread = bytearray()

    def is_listening(self) -> bool:
        """Connect, if the daemon is there, without starting it."""
        if self._socket is None:
            check_private(self.paths.socket_directory)
            self._socket = _dial(self.paths.socket)
        return self._socket is not None

    def send(self, line: str, extra: str = "") -> bytes:
        """Run a line and return its reply. `extra` is further members of the request, each after a comma."""
        environment = ",".join([f"{quote(name)}:{quote(value)}" for name, value in os.environ.items()])
        client = f',"client":{quote(self.client)}' if self.client else ""
        cwd = quote(self.cwd or working_directory())
        context = f'"cwd":{cwd},"env":{{{environment}}},"version":"{__version__}"{client}'
        request = encode(f'{{"line":{quote(line)},{context}{extra}}}\n')
        for _ in range(5):
            if not self.is_listening():
                self._socket = _start_daemon(self.paths)
            assert self._socket
            try:
                self._socket.sendall(request)
            except TimeoutError:
                raise self._frozen() from None
            except OSError:
                # That daemon left while we were idle, or refused the request for its size and has said so.
                reply = self._read_line() or _RETRY
            else:
                # A reset, unlike a plain end, shows that the daemon went before it had read the request.
                reply = self.receive(if_reset=_RETRY)
            if not reply.startswith(_RETRY):
                return reply
            self.close()
        raise Unreachable("The daemon keeps leaving.", f"See {self.paths.log}.")

    def receive(self, if_reset: bytes = b"") -> bytes:
        """The next line, however long it takes, for as long as the daemon shows signs of life."""
        if line := self._read_line(if_reset):
            return line
        self.close()
        raise Unreachable("The daemon died.", f"`run` starts the program again. Its log is {self.paths.log}.")

    def _read_line(self, if_reset: bytes = b"") -> bytes:
        stream, searched = self._socket, 0
        while stream and (end := self._unread.find(b"\n", searched)) < 0:
            searched = len(self._unread)
            try:
                data = stream.recv(1 << 16)
            except TimeoutError:
                if not self._is_alive():
                    raise self._frozen() from None
                continue
            except ConnectionResetError:
                return if_reset
            except OSError:
                return b""
            if not data:
                return b""
            self._unread += data
        if not stream:
            return b""
        line = bytes(self._unread[: end + 1])
        del self._unread[: end + 1]
        return line

    def _is_alive(self) -> bool:
        probe = _dial(self.paths.socket)
        if probe is None:
            return True  # It is on its way out, and our own connection will say so.
        try:
            probe.settimeout(_PROOF_OF_LIFE_SECONDS)
            probe.sendall(b"\n")
            probe.shutdown(_socket.SHUT_WR)
            probe.recv(1)
        except TimeoutError:
            return False
        except OSError:
            pass
        finally:
            probe.close()
        return True

    def _frozen(self) -> Unreachable:
        self.close()
        with open(self.paths.lock) as lock:
            pid = lock.readline().strip()
        return Unreachable(
            f"The daemon (pid {pid}) does not answer.", "It may be suspended. Resume it, or kill it.", "timeout"
        )

    def close(self) -> None:
        """A command that is waiting for the program stops waiting; the program itself goes on."""
        stream, self._socket = self._socket, None
        self._unread = bytearray()
        if stream:
            try:  # noqa: SIM105
                stream.shutdown(_socket.SHUT_RDWR)  # This wakes any other thread that is reading.
            except OSError:
                pass
            stream.close()


def _dial(path: str) -> _socket.socket | None:
    stream = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
    if stream.connect_ex(path):
        stream.close()
        return None
    stream.settimeout(_QUIET_SECONDS)
    return stream


def take_lock(paths: Paths) -> int | None:
    """The session's lock, which a daemon holds for life. None if it is held."""
    import fcntl

    check_private(paths.directory)
    lock = os.open(paths.lock, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        # A daemon that shuts down removes the file, and a lock on a removed file shuts nobody out.
        if os.path.samestat(os.fstat(lock), os.stat(paths.lock)):
            return lock
    except (BlockingIOError, FileNotFoundError):
        pass
    os.close(lock)
    return None


def _start_daemon(paths: Paths) -> _socket.socket:
    import time

    give_up = time.monotonic() + _START_SECONDS
    while time.monotonic() < give_up:
        try:
            if (lock := take_lock(paths)) is not None:
                _spawn(paths, lock)
        except OSError as error:
            raise Unreachable(f"Cannot start the daemon: {error}.", "Check ZXREPL_RUNTIME_DIR.") from None
        if stream := _dial(paths.socket):
            return stream
        time.sleep(0.005)  # The lock is another client's, who is about to listen, or a daemon's that is leaving.
    raise Unreachable("A daemon holds this session, but its socket is gone.", f"End the process named in {paths.lock}.")


def _spawn(paths: Paths, lock: int) -> None:
    """The daemon is handed its lock and a socket that listens already, so nobody has to wait for it to be ready."""
    listener = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
    try:
        if os.path.lexists(paths.socket):
            os.unlink(paths.socket)
        listener.bind(paths.socket)
        os.chmod(paths.socket, 0o600)
        listener.listen(1024)
        home = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
        search = [home, *(entry for entry in sys.path if entry and entry != working_directory())]
        code = "import sys; sys.path += sys.argv[2:]; from zxrepl.daemon.main import main; main(sys.argv[1])"
        env = {name: value for name, value in os.environ.items() if name in _INHERITED or name.startswith("ZXREPL_")}
        pid = os.posix_spawn(
            sys.executable,
            [
                sys.executable,
                "-I",
                "-Xutf8",
                "-c",
                f"import os; os.fork() and os._exit(0); {code}",
                paths.session,
                *search,
            ],
            env | {"ZXREPL_RUNTIME_DIR": paths.directory},
            file_actions=[
                (os.POSIX_SPAWN_DUP2, listener.fileno(), 0),
                (os.POSIX_SPAWN_DUP2, lock, 1),
                (os.POSIX_SPAWN_OPEN, 2, paths.log, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600),
            ],
            setsid=True,
            setsigdef=(1, 2, 3, 15),
            setsigmask=(),
        )
        os.waitpid(pid, 0)
    finally:
        listener.close()
        os.close(lock)
