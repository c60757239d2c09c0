import pytest
from support.driver import pick

PYTEST = """
    import os, pytest
    def halve(n):
        return 1 / n
    def test_passes():
        with pytest.raises(ZeroDivisionError):
            halve(0)
        assert "PYTEST_PLUGINS" not in os.environ
    def test_asserts():
        total = 3
        assert total == 4
    def test_skips():
        pytest.skip()
    @pytest.mark.xfail
    def test_is_expected_to_fail():
        assert False
    def test_raises():
        halve(0)
    @pytest.fixture
    def broken():
        raise OSError
    def test_sets_up(broken):
        pass
"""


def test_pytest_stops_at_each_failure(zx):
    zx.write("test_it.py", PYTEST)
    first = zx("launch --timeout 60 -m pytest -q -n 2")
    assert pick(first, "test", "line", "locals") == ("test_it.py::test_asserts", 10, {"total": "3"})
    assert pick(first["exception"], "type", "message") == ("AssertionError", "assert 3 == 4")
    second = zx("continue")
    assert pick(second, "test", "function", "callers") == (
        "test_it.py::test_raises",
        "halve",
        ["test_raises test_it.py:17"],
    )
    assert pick(zx("continue"), "test", "function") == ("test_it.py::test_sets_up", "broken")
    assert zx("continue")["exit_code"] == 1


def test_breakpoints_fire_under_coverage_and_a_clean_run_exits(zx):
    zx.write("test_it.py", PYTEST)
    assert zx("launch -b test_it.py:3 --timeout 60 -m pytest --cov=. -k passes")["function"] == "halve"
    assert zx("continue")["exit_code"] == 0


def test_unittest_stops_at_each_failure(zx):
    zx.write(
        "test_it.py",
        """
        import unittest
        class Sums(unittest.TestCase):
            def test_a(self):
                total = 3
                self.assertEqual(total, 4)
            @unittest.expectedFailure
            def test_b(self):
                self.fail()
            def test_c(self):
                for n in (1, 0):
                    with self.subTest(n=n):
                        1 / n
        """,
    )
    first = zx("launch -m unittest")
    assert (first["test"], first["line"], first["locals"]["total"]) == ("test_it.Sums.test_a", 5, "3")
    assert pick(zx("continue"), "test", "line", "callers") == ("test_it.Sums.test_c (n=0)", 12, [])
    assert zx("continue")["exit_code"] == 1


def test_a_failures_message_is_plain_text(zx):
    zx.write("test_diff.py", "def test_it():\n    assert {'a': 1, 'n': [1]} == {'a': 3, 'n': [1]}\n")
    message = zx("launch --timeout 60 -m pytest --color=yes")["exception"]["message"]
    assert "{'a': 1} != {'a': 3}" in message
    assert "\x1b" not in message


def test_a_test_that_exits_has_failed(zx):
    zx.write("test_exit.py", "import sys\ndef test_it():\n    status = 2\n    sys.exit(status)\n")
    stop = zx("launch --timeout 60 -m pytest")
    assert pick(stop, "test", "line", "locals") == ("test_exit.py::test_it", 4, {"status": "2"})
    assert pick(stop["exception"], "type", "message") == ("SystemExit", "2")
    assert zx("continue")["exit_code"] == 1


@pytest.mark.parametrize("option", ["", "--doctest-continue-on-failure"])
def test_a_doctest_says_what_went_wrong(zx, option):
    zx.write(
        "sums.py",
        """
        def half(n):
            '''
            >>> half(4)
            3
            '''
            return n // 2
        def inverse(n):
            '''
            >>> inverse(0)
            1
            '''
            return 1 / n
        """,
    )
    wrong = zx(f"launch --timeout 60 -m pytest --doctest-modules {option}")
    assert (wrong["test"], wrong["exception"]["message"]) == ("sums.py::sums.half", ">>> half(4)\nExpected: 3\nGot: 2")
    raised = zx("continue")
    assert pick(raised, "test", "line", "locals") == ("sums.py::sums.inverse", 12, {"n": "0"})
    assert raised["exception"]["type"] == "ZeroDivisionError"
    assert zx("continue")["exit_code"] == 1
