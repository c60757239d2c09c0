import shutil
import subprocess

from conformance.language import Feature, Language
from zxrepl.adapters.java.launching import INSTALL
from zxrepl.adapters.standard import free_port


class Java(Language):
    adapter = "java"
    file = "Tour.java"
    features = frozenset(
        {
            Feature.FUNCTION_BREAKPOINTS,
            Feature.RETURNED,
            Feature.THREADS,
            Feature.CALLS,
            Feature.STUCK_CALLS,
            Feature.ATTACH_PID,
            Feature.ATTACH_STUB,
            Feature.DETACH_LAUNCHED,
        }
    )
    crash_type = "NumberFormatException"
    crash_ending = ("exit_code", 1)

    def missing(self):
        return None if shutil.which("javac") else INSTALL

    def build(self, source):
        subprocess.run(["javac", "-g", source], check=True)

    def launch_words(self, source):
        # Without a UTF-8 locale Java cannot read arguments that are not ASCII.
        return [source.with_suffix(".class"), "--env", "LC_ALL=C.UTF-8"]

    def command(self, source):
        return self.stub_command(source, free_port())

    def stub_command(self, source, port):
        agent = f"-agentlib:jdwp=transport=dt_socket,server=y,suspend=n,address=127.0.0.1:{port}"
        return ["java", agent, "-cp", source.parent, "Tour"]

    def function(self, name):
        return f"Tour.{name}"
