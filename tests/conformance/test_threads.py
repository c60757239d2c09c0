import pytest
from support.driver import pick
from support.processes import eventually

from conformance.language import Feature
from conformance.tour import where

pytestmark = pytest.mark.having(Feature.THREADS)


def test_a_deadlock_is_one_small_reply(tour):
    zx = tour.zx
    assert tour.launch("deadlock", options="--until-output stuck")["state"] == "running"

    def waiting_at(mark, stacks):
        def own_place(stack):
            return next((where(each) for each in stack["frames"] if not each.get("library")), (None, None))

        return [each["thread_ids"] for each in stacks if own_place(each)[1] == tour.line[mark]]

    def is_explained():
        zx("continue --timeout 0")
        assert zx("pause")["reason"] == "pause"
        stacks = zx("stack --all")["stacks"]
        return waiting_at("stuck", stacks) == [[1]] and [len(ids) for ids in waiting_at("blocked", stacks)] == [20]

    eventually(is_explained)
    assert where(zx("wait")) == tour.place("deadlock", "stuck")
    reply = zx("stack --all")
    assert "truncated" not in reply
    [[waiter, *_]] = waiting_at("blocked", reply["stacks"])
    assert where(zx(f"thread {waiter}")) == tour.place("hold", "blocked")


@pytest.mark.parametrize("move", ["continue", "next"])
def test_no_hit_is_lost_when_threads_arrive_together(tour, move):
    hits, report = [], tour.launch("race", "meet")
    while report["state"] == "stopped":
        if report["reason"] == "breakpoint":
            hits.append((tour.zx.value("who"), report["thread"]))
        report = tour.zx(move if report["reason"] == "breakpoint" else "continue")
    assert sorted(who for who, _ in hits) == ["0", "1", "2", "3"]
    assert len({thread for _, thread in hits}) == 4
    assert pick(report, "state", "exit_code") == ("exited", 0)
