import shutil
import sys

from support.processes import need

from conformance.language import Feature, Language


class Python(Language):
    adapter = "debugpy"
    file = "tour.py"
    features = frozenset(
        {
            Feature.FUNCTION_BREAKPOINTS,
            Feature.RETURNED,
            Feature.THREADS,
            Feature.SINGLE_THREAD,
            Feature.ASYNC_TASKS,
            Feature.CALLS,
            Feature.STUCK_CALLS,
            Feature.MODULES,
            Feature.ATTACH_PID,
            Feature.ATTACH_STUB,
            Feature.DETACH_LAUNCHED,
        }
    )
    crash_type = "JSONDecodeError"
    crash_ending = ("exit_code", 1)

    def command(self, source):
        need(shutil.which("gdb"), "apt install gdb")  # to get into a running Python
        return [sys.executable, source]

    def stub_command(self, source, port):
        return [sys.executable, "-m", "debugpy", "--listen", f"127.0.0.1:{port}", source]
