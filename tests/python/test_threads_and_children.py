import pytest
from support.driver import pick
from support.processes import eventually, is_alive

BARRIER = """
    import threading
    barrier = threading.Barrier(4)
    def work(n):
        for round in range(5):
            barrier.wait()
            result = n * round
    threads = [threading.Thread(target=work, args=(n,), name=f"w{n}") for n in range(4)]
    for thread in threads: thread.start()
    for thread in threads: thread.join()
"""

DEADLOCK = """
    import threading
    a, b, both = threading.Lock(), threading.Lock(), threading.Barrier(3)
    def take(first, second, who):
        with first:
            both.wait()
            second.acquire()
    def idle():
        a.acquire()
    threading.Thread(target=take, args=(a, b, "left"), name="left").start()
    threading.Thread(target=take, args=(b, a, "right"), name="right").start()
    both.wait()
    for _ in range(200): threading.Thread(target=idle).start()
    print("stuck", flush=True); a.acquire()
"""


@pytest.mark.parametrize("move", ["continue", "next"])
def test_no_hit_is_lost_when_threads_arrive_together(zx, move):
    zx.write("barrier.py", BARRIER)
    hits, report = [], zx("launch barrier.py -b 6")
    while report["state"] == "stopped":
        if report["reason"] == "breakpoint":
            hits.append(pick(zx("locals")["locals"], "n", "round"))
        report = zx(move if report["reason"] == "breakpoint" else "continue")
    assert sorted(hits) == [(str(n), str(round)) for n in range(4) for round in range(5)]


def test_a_stop_halts_every_thread_and_single_thread_moves_one(zx):
    zx.write(
        "race.py",
        """
        import threading, time
        count = 0
        def spin():
            global count
            while True: count += 1
        threading.Thread(target=spin, daemon=True, name="spinner").start()
        while not count: pass
        time.sleep(0.02)
        before = count
        while count == before: pass
        print("done")
        """,
    )
    zx("launch race.py -b 8")
    assert [pick(each, "id", "name") for each in zx("threads")["threads"]] == [(1, "MainThread"), (2, "spinner")]
    zx("stack 2")
    halted_at = zx.value("count")
    assert zx("next --single-thread")["line"] == 9
    assert zx.value("count") == halted_at
    assert zx("thread 2")["function"] == "spin"
    assert zx("next --thread 1 --until count != before")["thread"] == 1


def test_a_deadlock_is_one_small_reply(zx):
    zx.write("deadlock.py", DEADLOCK)
    zx("launch deadlock.py --until-output stuck --timeout 60")

    def all_blocked():
        zx("continue --timeout 0")
        return zx("pause").get("blocked") and {
            each["state"] for each in zx("threads --max-bytes 99999")["threads"]
        } == {"blocked"}

    eventually(all_blocked)
    assert pick(zx("wait"), "reason", "thread", "line") == ("pause", 1, 13)
    reply = zx("stack --all")
    assert [(len(each["thread_ids"]), each["frames"][0]["line"]) for each in reply["stacks"]] == [
        (1, 13),
        (2, 6),
        (200, 8),
    ]
    assert "truncated" not in reply
    assert zx("locals --thread 3")["locals"]["who"] == "'right'"
    assert zx("thread 2 print second.locked()")["value"] == "True"


def test_stepping_a_thread_that_is_in_a_blocking_call(zx):
    zx.write(
        "waits.py",
        """
        import sys, threading
        ready = threading.Event()
        threading.Thread(target=lambda: (input(), ready.set())).start()
        print('in')
        ready.wait()
        print('out')
        """,
    )
    zx("launch waits.py --until-output in")
    eventually(lambda: zx("continue --timeout 0") and pick(zx("pause"), "thread", "blocked") == (1, True))
    paused = zx("context")
    assert (paused["line"], paused["frame"] > 0) == (5, True)
    zx("input go")
    zx("exec ready.set()")
    eventually(lambda: zx("threads")["threads"][0]["state"] == "stopped")
    assert pick(zx("next"), "reason", "line") == ("step", 6)


def test_a_thread_that_outlasts_the_main_one(zx):
    zx.write(
        "last.py",
        """
        import threading, time
        def work(n):
            while threading.main_thread().is_alive(): time.sleep(0.001)
            return n
        threading.Thread(target=work, args=(1,)).start()
        """,
    )
    assert zx("launch last.py -b 4")["locals"] == {"n": "1"}
    assert [each["id"] for each in zx("threads")["threads"]] == [1, 2]


def test_an_exception_in_a_thread(zx):
    zx.write(
        "boom.py",
        """
        import threading
        def boom(n):
            1 / n
        t = threading.Thread(target=boom, args=(0,))
        t.start()
        t.join()
        print('on')
        """,
    )
    assert pick(zx("launch boom.py"), "thread", "function", "locals", "post_mortem") == (2, "boom", {"n": "0"}, True)
    ended = zx("continue")
    assert ended["exit_code"] == 0
    assert ended["output"].endswith("division by zero\non\n")


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_breakpoints_apply_in_a_pool(zx, method):
    zx.write(
        "pool.py",
        f"""
        import multiprocessing
        def square(n):
            return n * n
        if __name__ == "__main__":
            with multiprocessing.get_context("{method}").Pool(2) as pool:
                squares = pool.map(square, range(4), 1)
            print(squares)
        """,
    )
    seen, report = [], zx("launch pool.py -b 3 -b 7 --timeout 60")
    while report["line"] == 3:
        assert report["process"] != "p1"
        seen.append(zx.value("n"))
        report = zx("continue --timeout 60")
    assert sorted(seen) == ["0", "1", "2", "3"]
    assert pick(report, "process", "thread") == ("p1", 1)
    assert zx("continue")["output"] == "[0, 1, 4, 9]\n"


def test_a_subprocess_is_a_process_of_the_session(zx):
    zx.write("child.py", "import sys\nword = sys.argv[1]\nprint(word)\n")
    zx.write(
        "parent.py",
        "import subprocess, sys\nsubprocess.run(['true'])\nsubprocess.run([sys.executable, 'child.py', 'hi'])\n",
    )
    assert pick(zx("launch parent.py -b child.py:3 --timeout 60"), "process", "thread", "locals") == (
        "p2",
        2,
        {"word": "'hi'"},
    )
    processes = zx("get-state")["processes"]
    assert [pick(each, "id", "name", "state") for each in processes] == [
        ("p1", "parent.py", "running"),
        ("p2", "child.py", "stopped"),
    ]
    zx.fails("stack 1", "not_stopped")
    assert zx("pause")["process"] == "p2"
    assert pick(zx("process 1"), "process", "file", "line") == ("p1", "parent.py", 3)
    zx("kill")
    eventually(lambda: not any(is_alive(each["pid"]) for each in processes))


def test_a_program_that_replaces_itself(zx):
    zx.write("first.py", "import os, sys\nos.execv(sys.executable, [sys.executable, 'second.py'])")
    zx.write("second.py", "raise SystemExit(4)")
    assert zx("launch first.py -b second.py:1")["file"] == "second.py"
    assert zx("continue")["exit_code"] == 4


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_the_exception_that_ends_a_child_stops_it(zx, method):
    zx.write(
        "child.py",
        f"""
        import multiprocessing
        def inverse(n):
            return 1 / n
        if __name__ == "__main__":
            child = multiprocessing.get_context("{method}").Process(target=inverse, args=(0,))
            child.start()
            child.join()
            print("status", child.exitcode)
        """,
    )
    stop = zx("launch child.py --timeout 60")
    assert pick(stop, "line", "locals", "post_mortem") == (3, {"n": "0"}, True)
    assert (stop["exception"]["type"], stop["process"] != "p1") == ("ZeroDivisionError", True)
    assert zx("continue --timeout 60")["output"].endswith("division by zero\nstatus 1\n")


def test_a_stop_while_a_thread_is_starting_adds_nothing_to_the_output(zx):
    zx.write(
        "starting.py",
        """
        import threading
        begun, go = threading.Event(), threading.Event()
        class Slow(threading.Thread):
            def _bootstrap(self):
                begun.set()
                go.wait()
                super()._bootstrap()
        threading.Thread(target=Slow().start).start()
        begun.wait()
        go.set()
        """,
    )
    assert pick(zx("launch starting.py -b 10"), "line", "output") == (10, None)
    assert pick(zx("continue"), "exit_code", "output") == (0, None)
