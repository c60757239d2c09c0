"""Handshakes in every order, over every transport; and adapters that never get that far."""

import sys

import pytest
from support.driver import pick
from support.processes import eventually, is_alive
from support.scripted import RELAY

LAUNCH = "launch toy.txt -b toy.txt:3"


def initialized_first(adapter):
    @adapter.on("initialize")
    def _(script, request):
        script.event("initialized")
        script.as_usual(request)

    adapter.handlers["launch"] = lambda script, request: script.answer(request)


def answer_withheld(adapter):
    adapter.handlers["launch"] = lambda script, request: script.event("initialized")

    @adapter.on("configurationDone")
    def _(script, request):
        script.answer(request)
        script.answer(*script.requests("launch"))
        script.run_on()


def stopped_during_configuration(adapter):
    @adapter.on("configurationDone")
    def _(script, request):
        script.run_on()
        script.answer(request)


def no_configuration_done(adapter):
    adapter.handlers["initialize"] = lambda script, request: script.answer(request)

    @adapter.on("setBreakpoints")
    def _(script, request):
        script.as_usual(request)
        script.run_on()


def test_every_order_of_handshake(zx, adapter):
    orders = [initialized_first, answer_withheld, stopped_during_configuration, no_configuration_done, id]
    for arrange in orders:
        adapter.handlers.clear()
        arrange(adapter)
        assert pick(zx(f"{LAUNCH} --replace"), "reason", "line", "locals") == ("breakpoint", 3, {"line": "3"}), arrange
        assert bool(adapter.script.requests("configurationDone")) == (arrange is not no_configuration_done)


def test_a_refused_launch_fails_at_once_with_the_cause(zx, adapter):
    @adapter.on("launch")
    def _(script, request):
        error = {"id": 1, "format": "personality set failed: {why}", "variables": {"why": "Operation not permitted"}}
        failure = {"success": False, "message": "Failed to launch", "body": {"error": error}}
        script.send({"type": "response", "request_seq": request["seq"], "command": "launch", **failure})

    assert zx.fails(LAUNCH, "launch_failed")["message"] == "personality set failed: Operation not permitted"
    assert zx("status")["state"] == "idle"

    answer_withheld(adapter)
    adapter.handlers["configurationDone"] = lambda script, request: script.refuse(*script.requests("launch"), "Late.")
    assert zx.fails(LAUNCH, "launch_failed")["message"] == "Late."
    assert zx("breakpoints")["breakpoints"] == []


@pytest.mark.parametrize("transport", ["stdio", "tcp"])
def test_an_adapter_that_exits_at_once(zx, adapter, transport):
    adapter.configure(["sh", "-c", "echo no licence >&2; exit 7"], f'transport = "{transport}"')
    message = zx.fails(LAUNCH, "launch_failed")["message"]
    assert all(part in message for part in ("sh -c", "exited with status 7", "\nno licence"))


def test_a_config_that_cannot_work(zx, adapter):
    adapter.configure(["no-such-adapter"])
    assert "no-such-adapter" in zx.fails(LAUNCH, "launch_failed")["message"]
    assert {"name": "toy", "found": False}.items() <= zx("adapters")["adapters"][-1].items()
    adapter.configure([])
    assert "no `command`" in zx.fails(LAUNCH, "bad_file")["message"]
    adapter.configure(["adapter", "--port={port}"])
    assert "{port}" in zx.fails(LAUNCH, "bad_file")["message"]
    adapter.configure(["sh", "-c", r"printf 'Content-Length: 5\r\n\r\nhello'; cat >/dev/null"])
    assert "does not speak DAP" in zx.fails(LAUNCH, "launch_failed")["message"]


@pytest.mark.parametrize(("transport", "address"), [("tcp", "{port}"), ("socket", "{socket}")])
def test_a_server_that_listens_late_for_two_sessions(zx, adapter, transport, address):
    late = ["sh", "-c", 'sleep 0.2; exec "$@"', "sh", *RELAY, str(adapter.port), address]
    adapter.configure(late, f'transport = "{transport}"')
    other = zx.another(session="other")
    assert zx(LAUNCH)["line"] == 3
    assert other("launch toy.txt -b toy.txt:5")["line"] == 5
    assert (zx("next")["line"], other("next")["line"]) == (4, 6)


def test_defaults_placeholders_and_settings(zx, adapter):
    defaults = """
        launch = { type = "toy", main = "{program}", argv = ["run", "{args}"], in = { at = "{cwd}/x" }, level = 1 }
        attach = { address = "{host}:{port}", number = "{port}" }
    """
    adapter.configure([*RELAY, str(adapter.port)], defaults)
    zx("launch toy.txt --set level=2 --stop-on-entry --timeout 0 -- 'a b' {cwd}")
    program, words = str(zx.directory / "toy.txt"), ["a b", "{cwd}"]
    assert adapter.script.requests("initialize")[0]["arguments"]["adapterID"] == "toy"
    assert adapter.script.requests("launch")[0]["arguments"] == {
        "program": program,
        "args": words,
        "cwd": str(zx.directory),
        "stopOnEntry": True,
        "type": "toy",
        "main": program,
        "argv": ["run", *words],
        "in": {"at": f"{zx.directory}/x"},
        "level": 2,
    }
    zx("attach 127.0.0.1:9 --adapter toy --replace")  # The script is only told of this address.
    assert adapter.scripts[0].requests("disconnect")[0]["arguments"] == {"terminateDebuggee": True}
    assert pick(adapter.script.requests("attach")[0]["arguments"], "address", "number") == ("127.0.0.1:9", 9)


def test_connecting_to_a_running_server(zx, adapter):
    assert zx(f"connect 127.0.0.1:{adapter.port} --set token=7 -b toy.txt:3")["line"] == 3
    assert adapter.script.requests("attach")[0]["arguments"] == {"token": 7}
    refusal = adapter.script.ask("runInTerminal", args=["touch", "ran"], cwd=str(zx.directory))
    assert not refusal["success"], "a server that we only connected to runs nothing here"
    assert zx("detach")["state"] == "idle"
    assert [each["arguments"] for each in adapter.script.requests("disconnect")] == [{"terminateDebuggee": False}]

    zx(f"connect {adapter.port} --set request=launch")
    assert adapter.script.requests("launch")
    zx("kill")
    assert adapter.script.requests("disconnect")[0]["arguments"] == {"terminateDebuggee": True}
    zx.fails(f"connect {adapter.port} --set request=other", "usage")


def test_run_in_terminal(zx, toy):
    for nonsense in ({}, {"args": []}, {"args": ["no-such-program"]}, {"args": ["true"], "env": 1}):
        assert not toy.ask("runInTerminal", **nonsense)["success"]
    code = "import os; print(os.environ['WORD'], os.getcwd(), os.isatty(0)); exit(int(input()))"
    pid = toy.ask("runInTerminal", args=[sys.executable, "-c", code], cwd="/", env={"WORD": "hi"})["body"]["processId"]
    assert zx("continue --until-output True")["output"].strip() == "hi / True"
    zx("input 4")
    eventually(lambda: not is_alive(pid))
    toy.event("terminated")
    assert zx("wait")["exit_code"] == 4


@pytest.mark.parametrize("transport", ["stdio", "tcp"])
def test_start_debugging(zx, adapter, transport):
    """As js-debug does it: the first connection has no process, and the program is on the second."""
    adapter.configure([*RELAY, str(adapter.port), *["{port}"] * (transport == "tcp")], f'transport = "{transport}"')

    @adapter.on("configurationDone")
    def _(script, request):
        script.answer(request) if script is adapter.scripts[0] else script.as_usual(request)

    zx(f"{LAUNCH} --timeout 0")
    assert adapter.script.ask("startDebugging", request="launch", configuration={"name": "kid", "id": 5})["success"]
    assert pick(zx("wait"), "process", "reason", "line") == ("p2", "breakpoint", 3)
    parent, child = adapter.scripts
    assert child.requests("launch")[0]["arguments"] == {"name": "kid", "id": 5}
    assert [each["name"] for each in zx("status")["processes"]] == ["toy.txt", "kid"]
    assert zx("next")["line"] == 4
    assert not parent.requests("next")

    adapter.handlers["attach"] = lambda script, request: script.refuse(request)
    assert parent.ask("startDebugging", request="attach", configuration={})["success"]
    eventually(lambda: adapter.script.requests("attach"))
    child.exit(6)
    eventually(lambda: zx("status")["state"] == "running")
    parent.event("terminated")
    assert pick(zx("wait"), "state", "exit_code") == ("exited", 6)
