"""The prompt while the program runs, among other clients, and on its way out."""

import os
import signal

from support.driver import ZXREPL
from support.processes import eventually, is_alive
from support.terminal import CTRL_C, CTRL_D, PROMPT, Terminal

ASKS = """
    import os, sys, time
    def wait_for(name):
        while not os.path.exists(name):
            time.sleep(0.01)
    print("Hello,", input("Name? "))
    print("More? ", end="", flush=True)
    print(repr(sys.stdin.read()))
    wait_for("first")
    print("in the background")
    wait_for("second")
    print("done")
    while True: print("flood " * 10)
"""


def test_input_output_and_ctrl_c(zx, prompt, tmp_path):
    zx.write("asks.py", ASKS)
    repl = prompt("asks.py", "-b", "11")
    repl.enter("c")
    repl.see_at_cursor("Name?")
    repl.until(lambda: "typing goes to the program" in repl.bar)
    repl.press("n\r")
    repl.see("Name? n\nHello, n\nMore?")
    repl.press(CTRL_D)
    repl.see("More? ''")
    repl.press(CTRL_C)
    repl.see("● Paused in")
    repl.ready()

    repl.enter("p wait_for('answer')")
    repl.until(lambda: "print" in repl.bar and "Ctrl-C gives up" in repl.bar)
    repl.press(CTRL_C)
    repl.see("Gave up waiting.")
    zx.write("answer", "")
    repl.ready()

    assert "▶ Running" in repl("continue --timeout 0")
    repl.press("p 6 *")
    zx.write("first", "")
    repl.see("in the background")
    zx.write("second", "")
    repl.see("● Breakpoint 1")
    repl.see_at_cursor(f"{PROMPT} p 6 *")
    assert repl(" 7") == "zx› p 6 * 7\n42  int"

    repl.ignored = b"flood " * 10 + b"\r\n"
    repl.enter("c")
    repl.until(lambda: len(repl.written) > 1_000_000)
    repl.press(CTRL_C)
    repl.until(lambda: repl.cursor_line == PROMPT)
    assert "stopped" in repl.bar
    assert '"n"' not in (tmp_path / "state" / "zxrepl" / "history").read_text(), "input may be a password"

    [process] = zx("get-state")["processes"]
    repl.press(CTRL_D)
    assert repl.exit_status() == 0
    eventually(lambda: not is_alive(process["pid"]))


def test_a_password_is_never_shown(zx, prompt):
    zx.write("login.py", "import getpass\nprint(len(getpass.getpass()), input('Name? '))\n")
    repl = prompt("login.py")
    repl.enter("c")
    repl.see_at_cursor("Password:")
    repl.press("sesame")
    repl.see_at_cursor("Password: ******")
    repl.press("\r")
    repl.see_at_cursor("Name?")
    repl.press("Ana\r")
    repl.see("Name? Ana\n6 Ana")
    assert b"sesame" not in repl.written


def test_a_person_and_an_agent_share_a_session(orders, prompt):
    agent = orders.another("agent")
    repl = prompt()
    assert repl.lines[0] == "Joined orders.py, which is stopped. `quit` leaves it so."
    repl("up")
    assert agent.value("subtotal") == "67.0", "the person's selection is their own"
    repl.see("agent› print -- subtotal\n│ 67.0  float")
    repl.press("p to")
    agent("next")
    repl.see("agent› next\n● Step in invoice at orders.py:27")
    repl.see(" * tax       13.4")
    repl.until(lambda: "frame 0 · invoice orders.py:27" in repl.bar)
    repl.see_at_cursor(f"{PROMPT} p to")
    repl.enter(f"{CTRL_C}p 1\rup\rp 2")
    repl.see("zx› p 2\n2  int")
    repl.enter("quit")
    assert repl.exit_status() == 0
    assert repl.lines[-1] == "orders.py is still stopped. `zxrepl` joins it again."

    repl = prompt()
    agent("continue")
    repl.see("agent› continue\nACME: 80.40\nWRONG, expected 77.40\n■ Exited with status 0")
    agent("shutdown")
    repl.see("The session has ended.")
    repl.until(lambda: "no daemon" in repl.bar)
    assert list(orders.runtime.glob("*.sock")) == []
    assert "There are no breakpoints" in repl("breakpoints")


def test_the_program_outlives_quit_keep_and_a_signal(zx, prompt):
    zx.copy("orders.py")
    repl = prompt("orders.py")
    repl.enter("quit --keep")
    assert repl.exit_status() == 0
    assert zx("get-state")["state"] == "stopped"

    repl = prompt("orders.py", "--replace")
    repl.child.kill(signal.SIGTERM)
    assert repl.exit_status() == 128 + signal.SIGTERM
    assert zx("get-state")["state"] == "stopped"

    repl = prompt("orders.py", "--replace")
    repl.child.ptyproc.fileobj.close()  # as when its window is closed
    assert repl.child.wait() == 128 + signal.SIGHUP
    assert zx("get-state")["state"] == "stopped"

    # The signal goes to the shell, which may be slow to pass it on. Meanwhile the end of input is no Ctrl-D.
    repl = Terminal(["sh", "-c", 'trap "" HUP; "$0" orders.py --replace; exit $?', ZXREPL], env={"TERM": "dumb"})
    repl.ready()
    repl.child.ptyproc.fileobj.close()
    assert repl.child.wait() == 128 + signal.SIGHUP
    assert zx("get-state")["state"] == "stopped"


def test_a_lost_daemon_is_reported_and_a_frozen_one_is_given_up_on(zx, prompt):
    repl = prompt()
    os.kill(zx("get-state")["daemon_pid"], signal.SIGKILL)
    repl.see("The daemon died.")
    repl.until(lambda: "no daemon" in repl.bar)
    assert "idle" in repl("status")

    daemon = zx.another()("get-state")["daemon_pid"]
    os.kill(daemon, signal.SIGSTOP)
    try:
        repl.enter("save kept.zx")
        repl.until(lambda: "Ctrl-C gives up" in repl.bar)
        repl.press(CTRL_C)
        repl.see("Gave up waiting.")
        repl.ready()
    finally:
        os.kill(daemon, signal.SIGCONT)
    repl.enter("shutdown")
    assert repl.exit_status() == 0


def test_a_dumb_terminal_gets_no_escapes(zx, prompt):
    zx.write("asks.py", ASKS)
    repl = prompt("asks.py", env={"TERM": "dumb"})
    repl.enter("c")
    repl.see_at_cursor("Name?")
    repl.press("Ada\r")
    repl.see("Name? Ada\nHello, Ada\nMore?")
    repl.press(CTRL_D)
    repl.see("''")
    repl.press(CTRL_C)
    repl.see("● Paused in")
    repl.ready()
    repl.press(CTRL_D)
    assert repl.exit_status() == 0
    assert b"\x1b" not in repl.written


def test_a_mistake_in_the_config_is_named(prompt, configure):
    configure('# mine\nkeys = "vim"\n')
    repl = prompt(waits=False, columns=200)
    assert repl.exit_status() == 1
    assert repl.fresh.endswith('config.toml, line 2: `keys` must be "emacs" or "vi".')
