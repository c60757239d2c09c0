"""What the suite needs to know of a language and its debugger.

To add one, write the tour in it (tests/programs/tour/tour.py is the model: keep its scenes, names and `@marks`),
and subclass `Language` in a new module of languages/.
"""

import enum
import functools
import importlib
import os
import pkgutil

from conformance import languages
from zxrepl.adapters.registry import debugger_type
from zxrepl.config import AdapterConfig, Config


class Feature(enum.Enum):
    """What not every debugger has. One that has it is tested on it; one that has not must say `unsupported`."""

    FUNCTION_BREAKPOINTS = "`break FUNCTION`"
    RETURNED = "`finish` gives `returned`"
    THREADS = "Several threads"
    SINGLE_THREAD = "`--single-thread`"
    ASYNC_TASKS = "`async-backtrace`"
    CALLS = "Calls in expressions"
    STUCK_CALLS = "Recovers from a call that never returns"
    WATCH = "`watch` on a local"
    SIGNALS = "`catch signal`"
    REGISTERS = "`registers`"
    MEMORY = "`memory`"
    DISASSEMBLE = "`disassemble`"
    INSTRUCTION_STEPS = "`stepi`, `nexti`"
    MODULES = "`modules`"
    RAW = "`raw`"
    ATTACH_PID = "`attach PID`"
    ATTACH_STUB = "`attach HOST:PORT`"
    DETACH_LAUNCHED = "`detach` from a launched program"
    CORE = "`launch --core`"


class Language:
    """In each method, `source` is the tour's own copy, in a directory that is there to build in."""

    adapter = None  # as `adapters` names it
    file = None  # in tests/programs/tour
    features = frozenset()

    crash_type = None  # a regular expression for `exception.type` in the scene `crash`
    crash_ending = None  # how that run then ends: ("exit_code", 1), or ("signal", "SIGSEGV")
    raw = None  # with Feature.RAW: a command of the debugger's own, and a regular expression for its output
    broken_byte = "\\xff"  # what the scene `noise` writes that is not UTF-8

    def missing(self):
        """How to install whatever is needed and absent, or None."""
        kind = debugger_type(self.adapter, Config())
        return None if kind.find(dict(os.environ), AdapterConfig()) else kind.install

    def build(self, source):
        """Compile it, if that takes a step of its own."""

    def launch_words(self, source):
        """What follows `launch`."""
        return [source]

    def command(self, source):
        """With Feature.ATTACH_PID: the command that runs it with no debugger."""
        raise NotImplementedError

    def stub_command(self, source, port):
        """With Feature.ATTACH_STUB: the command that runs it, listening for a debugger on 127.0.0.1."""
        raise NotImplementedError

    def attach_words(self, source):
        """What follows `attach HOST:PORT`."""
        return ["--adapter", self.adapter]

    def dump_core(self, source, directory):
        """With Feature.CORE: the path of a core dump of the scene `crash`."""
        raise NotImplementedError

    def function(self, name):
        """One of the tour's functions, as frames and `break` name it."""
        return name

    def call(self, name, arguments=""):
        """An expression that calls one of them."""
        return f"{name}({arguments})"


@functools.cache
def every_language():
    found = []
    for listed in pkgutil.iter_modules(languages.__path__):
        module = importlib.import_module(f"{languages.__name__}.{listed.name}")
        kinds = [each for each in vars(module).values() if isinstance(each, type) and issubclass(each, Language)]
        found += [kind() for kind in kinds if kind.adapter and kind.__module__ == module.__name__]
    return found
