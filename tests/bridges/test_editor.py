"""`zxrepl --dap`, with an editor alone."""

import subprocess
import sys

import pytest
from support.driver import ZXREPL, pick

from zxrepl.adapters.standard import free_port
from zxrepl.dap.framing import Decoder, encode


def test_the_clients_own_scenario_then_looking_and_stepping(zx, editor):
    path = str(zx.copy("orders.py"))
    launch, place = {"program": path, "cwd": str(zx.directory)}, {"path": path, "line": 26, "verified": False}
    assert "error" not in editor.outcome(editor.begin("hitBreakpoint", launch, place))
    assert pick(editor.event("breakpoint", reason="changed")["breakpoint"], "id", "verified") == (1, True)
    assert editor.event("stopped")["hitBreakpointIds"] == [1]
    assert editor("threads")["threads"] == [{"id": 1, "name": "MainThread"}]
    top, caller, _ = editor("stackTrace", threadId=1)["stackFrames"]
    assert editor("stackTrace", threadId=1, startFrame=1, levels=1) == {"stackFrames": [caller], "totalFrames": 3}

    local = editor.variables(top)
    assert pick(local["subtotal"], "value", "type", "variablesReference") == ("67.0", "float", 0)
    bolt = editor.variables(local["items"])["0"]
    assert editor.variables(bolt)["qty"]["evaluateName"] == "items[0].qty"
    assert editor("setVariable", variablesReference=bolt["variablesReference"], name="qty", value="11")["value"] == "11"
    editor("setVariable", variablesReference=local["rules"]["variablesReference"], name="'tax'", value="0.5")
    editor("setExpression", frameId=top["id"], expression="subtotal", value="10.0")
    assert editor("evaluate", frameId=caller["id"], expression="items[0].qty", context="hover")["result"] == "11"
    assert "NameError" in editor.fails("evaluate", frameId=caller["id"], expression="subtotal", context="watch")

    editor("evaluate", frameId=top["id"], expression="customer = 'Ünï'", context="repl")
    assert "main" in editor("evaluate", frameId=caller["id"], expression="> ll", context="repl")["result"]
    assert "`next`" in editor.fails("evaluate", expression="> nxet", context="repl")
    many = editor.variables(editor("evaluate", frameId=top["id"], expression="list(range(10**6))"))
    assert (len(many), many["…"]["value"]) == (201, "999800 more")
    assert editor.variables(many["…"])["200"]["value"] == "200"

    editor("next", threadId=1)
    assert editor.variables(editor.stop("step"))["tax"]["value"] == "5.0"
    assert "has moved" in editor.fails("scopes", frameId=top["id"])
    editor("stepOut", threadId=1)
    assert editor.stop("step")["name"] == "main"
    assert "Returned 15.0\n" in editor.output("console")
    editor("continue", threadId=1)
    editor.event("terminated")
    assert editor.event("exited") == {"exitCode": 0}
    assert editor.output("stdout") == "Ünï: 15.00\nWRONG, expected 77.40\n"
    assert editor("threads") == {"threads": []}
    editor("disconnect")
    assert zx("breakpoints")["breakpoints"] == []


def test_kinds_of_breakpoint_and_restarting(zx, editor):
    zx.copy("orders.py")
    assert editor.start("launch", program="orders.py", stopOnEntry=True) is None
    editor.stop("entry")
    answers = editor.set_breakpoints(
        "orders.py",
        {"line": 13, "condition": "item.sku == 'nut'"},
        {"line": 17, "logMessage": "it's {net}"},
        {"line": 25, "hitCondition": ">= 3"},
        {"line": 27, "hitCondition": "% 2"},
        99,
    )
    assert [each["verified"] for each in answers] == [True, True, True, False, False]
    assert "whole number" in answers[3]["message"] and "ends at line 40" in answers[4]["message"]
    assert editor("setFunctionBreakpoints", breakpoints=[{"name": "invoice"}])["breakpoints"][0]["verified"]
    data = editor("dataBreakpointInfo", name="subtotal")
    assert "cannot watch" in editor("setDataBreakpoints", breakpoints=[data])["breakpoints"][0]["message"]
    seen = []
    for _ in range(3):
        editor("continue", threadId=1)
        frame = editor.stop("breakpoint")
        seen.append((frame["name"], editor.variables(frame).get("item", {}).get("value", "")[:15]))
    assert seen == [("invoice", ""), ("line_total", "Item(sku='nut',"), ("invoice", "Item(sku='gear'")]
    assert editor.output("stdout") == "it's 25.0\nit's 18.0\nit's 24.0\n"

    editor("restart")
    editor.stop("entry")
    editor("stepIn", threadId=1)
    assert editor.stop("step")["line"] == 2
    assert "terminated" not in editor.events()
    editor("terminate")
    editor.event("terminated")
    assert zx("status")["state"] == "exited"


def test_the_configuration_reaches_the_program_and_a_crash_stops(zx, editor):
    zx.write(
        "tools/show.py",
        """
        import json, os, sys
        print(sys.argv[1:], os.environ["GREETING"], os.path.basename(os.getcwd()), input())
        try:
            {}["caught"]
        except KeyError:
            json.loads("{")
        """,
    )
    zx.write("tools/answers", "yes\n")
    configuration = {"module": "show", "args": ["--json", "a b", 3], "env": {"GREETING": "x=y z", "GONE": None}}
    place = {"cwd": str(zx.directory / "tools"), "stdin": "answers", "session": "other", "__sessionId": "f00"}
    assert editor.start("launch", **configuration, **place) is None
    assert editor.event("stopped")["text"].endswith("JSONDecodeError")
    assert editor.output("stdout").startswith("['--json', 'a b', '3'] x=y z tools yes\n")
    assert "Expecting property name" in editor("exceptionInfo", threadId=1)["description"]
    frames = editor("stackTrace", threadId=1)["stackFrames"]
    assert frames[0]["source"]["presentationHint"] == "deemphasize"
    assert [each["line"] for each in frames if "presentationHint" not in each] == [6]

    offered = editor.event("capabilities")["capabilities"]["exceptionBreakpointFilters"]
    assert [each["filter"] for each in offered] == [
        each["name"] for each in zx.another(session="other")("catch")["filters"]
    ]
    editor("setExceptionBreakpoints", filters=["raised", "uncaught"])
    editor("restart")
    assert editor.stop("exception")["line"] == 4


def test_a_process_that_was_attached_to_goes_on_afterwards(zx, editor):
    zx.write("echo.py", "print('ready', flush=True)\nprint(input())\n")
    address = f"127.0.0.1:{free_port()}"
    command = [sys.executable, "-m", "debugpy", "--listen", address, "echo.py"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as program:
        try:
            program.stdout.readline()
            assert editor.start("attach", to=address) is None
            assert editor.stop("pause")["source"]["name"] == "echo.py"
            assert zx("status")["attached"]
            editor("disconnect")
            assert zx("status")["state"] == "idle"
            assert program.communicate("still here\n")[0] == "still here\n"
        finally:
            program.kill()


def test_a_request_is_answered_even_if_the_input_ends_with_it(zx):
    request = encode({"seq": 1, "type": "request", "command": "initialize"})
    done = subprocess.run([ZXREPL, "--dap"], input=request, capture_output=True)
    assert [each["success"] for each in Decoder().feed(done.stdout)] == [True]


@pytest.mark.parametrize(
    ("request_", "configuration", "complaint"),
    [
        ("launch", {}, "needs one of `program`"),
        ("launch", {"program": "missing.py"}, "missing.py"),
        ("launch", {"program": "a.py", "cwd": "/no/such"}, "no directory /no/such"),
        ("launch", {"program": "a.py", "stopOnEntry": "yes"}, "`stopOnEntry` must be true or false"),
        ("launch", {"program": "a.py", "args": "'"}, "`args` cannot be split"),
        ("attach", {}, "no program to join"),
    ],
)
def test_a_bad_configuration_is_explained(editor, request_, configuration, complaint):
    assert complaint in editor.start(request_, **configuration)
    assert "does not offer `goto`" in editor.fails("goto")
    editor("disconnect")
