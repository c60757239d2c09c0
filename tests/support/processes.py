"""Waiting on conditions, and finding the processes that a test has caused."""

import contextlib
import os
import signal
import time

import psutil
import pytest


def eventually(condition, seconds=20):
    """Poll until `condition()` is true, and return it. For what gives no event to wait on."""
    give_up = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < give_up, f"still false after {seconds} s: {condition}"
        time.sleep(0.01)
    return found


def is_alive(pid):
    try:
        process = psutil.Process(pid)
        return process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1
    except psutil.NoSuchProcess:
        return False


def started_under(runtime_directory):
    """Every live process that inherited this test's runtime directory: its daemons, debuggers and programs."""
    found = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            if process.pid != os.getpid() and process.environ().get("ZXREPL_RUNTIME_DIR") == str(runtime_directory):
                found.append(process)
    return found


def started_by(daemon):
    """A daemon's debuggers and programs."""
    found = []
    for process in psutil.Process(daemon).children(recursive=True):
        with contextlib.suppress(psutil.Error):
            if "zxrepl-watchdog" not in process.cmdline() and is_alive(process.pid):
                found.append(process)
    return found


def kill_daemon(zx, how=signal.SIGKILL):
    state = zx("get-state")
    os.kill(state["daemon_pid"], how)
    pids = [state["daemon_pid"], *(each["pid"] for each in state["processes"])]
    eventually(lambda: not any(map(is_alive, pids)))


def freeze(process):
    """A signal only asks. This returns once every thread has stopped."""
    process.suspend()
    halted = (psutil.STATUS_STOPPED, psutil.STATUS_TRACING_STOP)
    eventually(lambda: all(psutil.Process(thread.id).status() in halted for thread in process.threads()))


def need(found, install):
    """Skip a test whose tool is missing, saying how to get it. In CI, which installs everything, fail instead."""
    if not found:
        (pytest.fail if os.environ.get("ZXREPL_TEST_EVERYTHING") else pytest.skip)(f"needs: {install}")
    return found
