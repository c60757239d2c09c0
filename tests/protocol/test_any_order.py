"""Commands and events in seeded, odd orders. The session must agree with the adapter, and report each hit once."""

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test
from support.driver import pick

LINE = 3  # always has a breakpoint; the others come and go, and are never reached
THREADS = st.lists(st.integers(1, 4), unique=True, max_size=3)
# Where the answer to a move comes, among the events that the move causes; whether it comes twice; with `continued`.
ORDERS = st.tuples(st.integers(0, 5), st.booleans(), st.booleans())


def in_state(*states):
    return precondition(lambda machine: machine.state in states)


class Session(RuleBasedStateMachine):
    def __init__(self, zx, adapter):
        super().__init__()
        self.zx, self.adapter = zx, adapter
        zx("kill")
        zx("delete --all")
        self.lines = {LINE}
        self.begin(f"launch toy.txt -b toy.txt:{LINE}")

    def begin(self, line):
        self.adapter.handlers.clear()
        self.adapter.handlers["configurationDone"] = lambda script, request: (
            script.answer(request),
            script.stop("breakpoint", LINE),
        )
        self.stop, self.unreported, self.written, self.reported = None, [], "", ""
        self.expect_stop(self.zx(line), "breakpoint", [1])

    @property
    def script(self):
        return self.adapter.script

    def expect_stop(self, report, reason, threads):
        """A stop in one of `threads`, by the adapter's ids. The others are then owed."""
        assert pick(report, "state", "reason") == ("stopped", reason)
        assert self.stop is None or report["stop"] == self.stop + 1
        self.state, self.stop = "stopped", report["stop"]
        self.reported += report.get("output", "")
        self.thread = next(
            each["native_id"] for each in self.zx("threads")["threads"] if each["id"] == report["thread"]
        )
        assert self.thread in threads
        assert report["line"] == self.script.lines[self.thread]
        self.unreported = [each for each in threads if each != self.thread]

    def hits(self, threads):
        return [lambda thread=thread: self.script.stop("breakpoint", LINE, thread) for thread in threads]

    def arrange(self, command, order, events):
        position, twice, with_continued = order

        def handle(script, request):
            script.running = True
            steps = [lambda: script.event("continued", threadId=1)] * with_continued + events
            steps[position:position] = [lambda: script.answer(request)] * (1 + twice)
            for step in steps:
                step()

        self.adapter.handlers[command] = handle

    def settle(self):
        """Once a reverse request is answered, all that the adapter sent before it has been heard."""
        self.script.ask("runInTerminal")

    def move(self, line):
        self.reported += (report := self.zx(line)).pop("output", "")
        self.settle()
        return report

    @in_state("stopped")
    @rule(order=ORDERS, threads=THREADS)
    def resume(self, order, threads):
        self.arrange("continue", order, self.hits(threads))
        sent, owed = len(self.script.requests("continue")), self.unreported
        if owed or threads:
            self.expect_stop(self.move("continue"), "breakpoint", owed or threads)
        else:
            self.state = self.move("continue --timeout 0")["state"]
            assert self.state == "running"
        assert len(self.script.requests("continue")) == sent + (not owed)

    @in_state("stopped")
    @precondition(lambda machine: not machine.unreported)
    @rule(order=ORDERS, others=THREADS, step_first=st.booleans())
    def step(self, order, others, step_first):
        stepper, others = self.thread, [each for each in others if each != self.thread]
        ends = [lambda: self.script.stop("step", 20, stepper)]
        self.arrange("next", order, ends + self.hits(others) if step_first else self.hits(others) + ends)
        report = self.move("next")
        if step_first or not others:
            self.expect_stop(report, "step", [stepper])
            self.unreported = others
        else:
            self.expect_stop(report, "breakpoint", others)

    @in_state("running")
    @rule(threads=THREADS.filter(bool))
    def hit(self, threads):
        with self.script.lock:
            for event in self.hits(threads):
                event()
        self.expect_stop(self.move("wait"), "breakpoint", threads)

    @in_state("running")
    @rule(order=ORDERS, crossing=THREADS)
    def pause(self, order, crossing):
        self.arrange("pause", (*order[:2], False), self.hits(crossing) or [lambda: self.script.stop("pause", 21)])
        self.expect_stop(self.move("pause"), "breakpoint" if crossing else "pause", crossing or [1])

    @in_state("running", "stopped")
    @rule(line=st.integers(10, 13))
    def toggle_breakpoint(self, line):
        self.zx(f"{'clear' if line in self.lines else 'break'} toy.txt:{line}")
        self.lines ^= {line}

    @in_state("running")
    @rule(thread=st.integers(2, 4), announced=st.booleans())
    def start_or_end_thread(self, thread, announced):
        with self.script.lock:
            ended = self.script.lines.pop(thread, None)
            if not ended:
                self.script.lines[thread] = 1
            if announced:
                self.script.event("thread", reason="exited" if ended else "started", threadId=thread)

    @in_state("running")
    @rule(text=st.sampled_from(["a", "é\n", "[red]"]))
    def write(self, text):
        self.script.event("output", category="stdout", output=text)
        self.written += text

    @in_state("stopped")
    @rule()
    def look(self):
        assert self.zx.value("line") == str(self.script.lines[self.thread])
        merged = self.zx("stack --all")["stacks"]
        assert sum(len(each["thread_ids"]) for each in merged) == len(self.script.lines)

    @in_state("running")
    @rule(events=st.permutations(["exited", "terminated"]))
    def end(self, events):
        for event in events:
            self.script.event(event, exitCode=9)
        report = self.zx("wait")
        self.reported += report.get("output", "")
        self.state = report["state"]
        assert pick(report, "state", "exit_code") == ("exited", 9)

    @in_state("exited")
    @rule()
    def run_again(self):
        self.begin("run")

    @invariant()
    def both_sides_agree(self):
        assert self.zx("status")["state"] == self.state
        assert self.script.running == (self.state == "running") or self.state == "exited"
        assert self.script.breakpoints == self.lines
        assert self.reported == self.written or self.state == "running"


def test_the_session_keeps_up(zx, adapter):
    seeded = settings(
        max_examples=15,
        stateful_step_count=40,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(lambda: Session(zx, adapter), settings=seeded)
