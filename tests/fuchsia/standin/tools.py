"""`fx` and `ffx`. Each takes only the exact command lines that Fuchsia's own debugger wrapper runs."""

import hashlib
import json
import os
import signal
import sys

from fuchsia.standin import record, scenario, shared

XHCI, CLOCK = "fuchsia-boot:///xhci#meta/xhci.cm", "fuchsia-boot:///clock#meta/clock.cm"
HOSTS = [
    {"koid": 4000, "name": "driver_host.cm", "drivers": [XHCI, "fuchsia-boot:///pci#meta/pci.cm"]},
    {"koid": 5000, "name": "driver_host.cm", "drivers": [CLOCK]},
]
NODES = [{"moniker": "dev.sys.pci.xhci", "owner": XHCI}, {"moniker": "dev.sys.clock", "owner": CLOCK}]


def refuse(tool, argv):
    record("violations", [tool, *argv])
    sys.exit(f"{tool}: unexpected arguments {argv}")


def fx(argv):
    record("calls", ["fx", *argv])
    build = scenario()["build"]
    if argv == ["get-build-dir"]:
        sys.exit("ERROR: No build directory found.\nRun `fx set` to create a new build directory.")
    if argv[:2] != ["--dir", build]:
        refuse("fx", argv)
    if argv[2:] == ["is-package-server-running"]:
        sys.exit(not os.path.exists(shared("serving")))
    return _ffx(argv[3:]) if argv[2] == "ffx" else refuse("fx", argv)


def ffx(argv):
    record("calls", ["ffx", *argv])
    if argv[:2] != ["debug", "connect"]:
        return _ffx(argv)
    print(f"[zxdb] on a terminal: {os.isatty(0)}, packages: {os.path.exists(shared('serving'))}", flush=True)
    signal.signal(signal.SIGINT, lambda *_: os.write(1, b"paused\n"))
    print("ready", flush=True)
    return sys.exit(int(input().removeprefix("quit ")))


def _ffx(argv):
    setting = scenario()
    files = f"{setting['build']}/amber-files"
    digest = hashlib.sha256(os.path.realpath(files).encode()).hexdigest()[:16]
    name, port = f"{setting.get('prefix', 'zxdb')}-{digest}", setting.get("port", 8083)
    start = f"repository server start --foreground --address [::]:{port} --repository {name} --repo-path".split()
    start += [files, "--trusted-root", f"{files}/repository/9.root.json"]
    if argv == [*start, "--alias", "fuchsia.com", "--alias", "chromium.org"]:
        _serve_packages(setting)
    elif argv == ["config", "get", "repository.server.default_port"]:
        print(f'"{port}"' if "port" in setting else "null")
    elif argv[:4] == ["debug", "connect", "--new-agent", "--"]:
        if setting.get("device") == "none":
            sys.exit("Error: No devices/emulators found. Please ensure the device you want to use is connected.")
        from fuchsia.standin import zxdb

        zxdb.main(argv[4:])
    elif argv[:3] == ["--machine", "json", "driver"] and argv[3:] in (["host", "list"], ["node", "list"]):
        print(json.dumps(HOSTS if argv[3] == "host" else NODES))
    elif argv not in (["repository", "server", "stop", name], ["target", "repository", "deregister", "-r", name]):
        refuse("ffx", argv)


def _serve_packages(setting):
    """It opens no port: a file says that it runs."""
    if setting.get("port_is_taken"):
        sys.exit("Error: Failed to bind to [::]:8083: Address already in use")
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
    open(shared("serving"), "x").close()
    signal.sigwait([signal.SIGTERM])
    os.unlink(shared("serving"))
    record("calls", ["package server", "SIGTERM"])
