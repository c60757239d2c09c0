"""The session that the README shows, reply for reply."""


def test_launch_look_step_and_finish(zx):
    zx.copy("orders.py")
    status, [launched] = zx.shell_json("-c", "launch orders.py -b orders.py:26")
    assert status == 0
    assert launched.pop("locals")["subtotal"] == "67.0"
    assert launched == {
        "success": True,
        "state": "stopped",
        "stop": 1,
        "reason": "breakpoint",
        "breakpoint": 1,
        "thread": 1,
        "function": "invoice",
        "file": "orders.py",
        "line": 26,
        "code": 'tax = round(subtotal * rules["tax"], 2)',
        "callers": ["main orders.py:35", "<module> orders.py:40"],
    }
    done = zx.shell(
        "--json", "-c", "stack 1", "-c", "p subtotal * 2", "-c", "next", "-c", "continue", "-c", "p subtotal"
    )
    assert (done.returncode, done.stderr) == (1, "")
    assert done.stdout.splitlines() == [
        '{"success":true,"thread":1,"frames":[{"index":0,"function":"invoice","file":"orders.py","line":26},'
        '{"index":1,"function":"main","file":"orders.py","line":35},'
        '{"index":2,"function":"<module>","file":"orders.py","line":40}]}',
        '{"success":true,"value":"134.0","type":"float"}',
        '{"success":true,"state":"stopped","stop":2,"reason":"step","thread":1,"function":"invoice",'
        '"file":"orders.py","line":27,"code":"total = subtotal + tax","changed":{"tax":"13.4"}}',
        '{"success":true,"state":"exited","exit_code":0,"output":"ACME: 80.40\\nWRONG, expected 77.40\\n"}',
        '{"success":false,"error":"no_program","message":"The program exited with status 0.",'
        '"hint":"`run` starts it again."}',
    ]
