"""`zxrepl-fx cli` over TCP against a DAP server that is real, and is not zxdb."""

import os
import shutil
import subprocess

import psutil
import pytest
from support.driver import pick
from support.processes import eventually, need

from zxrepl.adapters.native.discovery import find_lldb
from zxrepl.adapters.standard import free_port
from zxrepl.config import AdapterConfig

PROGRAM = r"""
    #include <stdio.h>
    #ifdef __linux__
    #include <sys/prctl.h>
    #endif

    static int twice(int n) {
      int doubled = n * 2;
      return doubled;
    }

    int main(void) {
    #ifdef __linux__
      prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    #endif
      puts("ready");
      fflush(stdout);
      int total = 0x41;
      while (getchar() != EOF) {
        total += twice(total);
      }
      return 3;
    }
"""


@pytest.fixture
def program(zx):
    compiler = need(shutil.which("cc"), "apt-get install gcc")
    subprocess.run([compiler, "-g", "-o", "sums", zx.write("sums.c", PROGRAM)], check=True)
    with subprocess.Popen(["./sums"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as running:
        running.stdout.readline()
        yield running
        running.kill()


@pytest.fixture
def lldb_dap():
    return need(find_lldb(dict(os.environ), AdapterConfig()), "apt-get install lldb-19")


@pytest.fixture
def port(zx, lldb_dap):
    """Where an lldb-dap listens. It accepts one connection, so only the system can be asked whether it is ready."""
    port = free_port()
    takes_urls = "--connection" in subprocess.run([lldb_dap, "--help"], capture_output=True, text=True).stdout
    listening = ["--connection", f"listen://127.0.0.1:{port}"] if takes_urls else ["--port", str(port)]
    with psutil.Popen([lldb_dap, *listening], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        eventually(server.net_connections)
        yield port
        server.kill()


def test_a_whole_session(zx, fx, program, port):
    pid = program.pid
    fx(f"start --connect --port {port}")
    fx("break sums.c:19")
    fx(f"attach {pid}")
    assert fx.event("process")["systemProcessId"] == pid
    assert list(fx("get-state")["processes"]) == [str(pid)]

    fx(f"pause -p {pid}")
    [thread] = fx.event("processStopped")["threads"]
    assert [each["thread_id"] for each in fx("threads")["threads"]] == [thread]
    assert zx("get-state")["reason"] == "pause"
    fx(f"continue {thread}")
    program.stdin.write(b"x")
    assert pick(fx.event("stopped"), "reason", "thread_id", "hitBreakpointIds") == ("breakpoint", thread, [1])
    assert zx("context")["code"] == "total += twice(total);"

    assert fx(f"variables -t {thread}")["variables"] == [{"name": "total", "value": "65", "type": "int"}]
    assert "total = 65" in fx(f"console -t {thread} frame variable")["output"]
    assert [each["name"] for each in fx("modules -f sums")["modules"]] == ["sums"]
    for command in ("step-in", "next"):
        fx(f"{command} {thread}")
        assert fx.event("stopped")["reason"] == "step"
    assert fx(f"evaluate -t {thread} doubled + n") == {"result": "195", "type": "int"}
    fx(f"finish {thread}")
    fx.event("stopped")
    assert fx(f"stack-trace -p {pid}")["stacks"][0]["stack_frames"][0]["name"] == "main"

    # lldb-dap dies of a request that it does not know.
    assert "not zxdb" in fx.fails("tracepoint -f twice")
    assert "asynchronous tasks" in fx.fails("async-backtrace")
    assert "console does not list" in fx.fails("handles")
    assert fx("diagnose-hang")["threads"][0]["top_frames"][0]["name"] == "main"

    fx("break -d sums.c:19")
    assert fx(f"watch &total -t {thread}")["breakpoints"][0]["verified"]  # lldb-dap wants the address.
    fx(f"continue {thread}")
    fx.event("stopped")
    assert fx(f"evaluate -t {thread} total")["result"] == "195"
    fx("watch --clear")
    fx(f"continue {thread}")
    program.stdin.close()
    assert fx.event("exited") == {"exitCode": 3}
    fx("stop")


def test_detach_leaves_the_process_running(fx, program, port):
    fx(f"start --connect --port {port}")
    fx(f"attach {program.pid}")
    fx(f"pause -p {program.pid}")
    fx(f"detach {program.pid}")
    assert fx.event("detached") == {"pid": program.pid, "all": False}
    program.stdin.close()
    assert program.wait(30) == 3


def test_a_session_that_zxrepl_began(zx, fx, program, lldb_dap):
    zx(f"attach --adapter lldb {program.pid} -b sums.c:19 --no-stop --timeout 0")
    assert fx.send("start")["message"] == "Connected to existing daemon"
    program.stdin.write(b"x")
    thread = fx.event("stopped")["thread_id"]
    memory = fx(f"x &total -s 4 -t {thread}")
    assert pick(memory, "hex_bytes", "u32_le", "u64_le") == ("41000000", ["0x00000041"], [])
    assert memory["rows"] == [{"address": memory["address"], "bytes_hex": "41000000", "ascii": "A..."}]
    assert "Only zxdb" in fx.fails("tracepoint --list")
