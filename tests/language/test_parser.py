import shlex

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from zxrepl.language.errors import Failure
from zxrepl.language.parser import parse_line
from zxrepl.language.table import BY_WORD, COMMANDS

fuzzing = settings(max_examples=500, deadline=None, database=None)
FLAGS = sorted({flag for command in COMMANDS.values() for each in command.parameters for flag in each.flags})


@pytest.mark.parametrize(
    ("line", "name", "given"),
    [
        ("p -x", "print", {"expression": "-x"}),
        ("p --depth 2 a  ['b'] ", "print", {"depth": 2, "expression": "a  ['b'] "}),
        ("p -- --depth", "print", {"depth": 0, "expression": "--depth"}),
        ("p run('ls --depth 1')", "print", {"expression": "run('ls --depth 1')"}),
        ("b 'a b.py:3' --hit 2 if x == 'y", "break", {"location": "a b.py:3", "hit": 2, "condition": "x == 'y"}),
        ("set d['a=b'] = c == 1", "set", {"name": "d['a=b']", "value": "c == 1"}),
        ("launch ~/a.py '~' $X * -- -b", "launch", {"program": "/home/me/a.py", "args": ["~", "$X", "*", "-b"]}),
        ("launch -b f -m pytest -b --json", "launch", {"module": "pytest", "breaks": ["f"], "args": ["-b", "--json"]}),
        ("next --timeout=inf --until i > 3", "next", {"timeout": float("inf"), "until": "i > 3"}),
        ("n ", "next", {"times": None}),
        ("input --   indented", "input", {"text": "  indented"}),
    ],
)
def test_lines(line, name, given):
    parsed = parse_line(line, "/home/me")
    assert (parsed.command.name, {key: parsed.arguments[key] for key in given}) == (name, given)


def test_both_ways_to_scope_a_command():
    assert parse_line("process p2 thread 2 frame 1 print x") == parse_line("p --process 2 --thread 2 --frame 1 x")


@pytest.mark.parametrize(
    ("line", "code", "advice"),
    [
        ("cont1nue", "unknown_command", "`continue`"),
        ("conti", "unknown_command", "`continue`"),
        ("info threads", "unknown_command", "`threads`"),
        ("len(items)", "unknown_command", "`print len(items)`"),
        ("total = 1", "unknown_command", "`set total = 1`"),
        ("c; p x", "unknown_command", "one command"),
        ("c = 1", "usage", "`set c = 1`"),
        ("thread apply all bt", "usage", "`stack --all`"),
        ("b 12, qty > 9", "usage", "`break LOC if COND`"),
        ("x = 1", "usage", "`set x = 1`"),
        ("!x=1", "unknown_command", "`exec x=1`"),
        ("list(x)", "unknown_command", "`print list(x)`"),
        ("stack --levles 3", "usage", "--levels"),
        ("launch a.py --verbose", "usage", "-- --verbose"),
        ("launch 'a.py", "usage", "POSIX"),
        ("next 0", "usage", "next"),
        ("wait --timeout nan", "usage", "wait"),
        ("wait --until-output (", "usage", "wait"),
        ("next --until-changed x --timeout 1", "usage", "`next --timeout 1 ...`"),
        ("watch total --if 'total > 70'", "usage", "`watch --if 'total > 70' ...`"),
        ("reproducer", "usage", "help reproducer"),
    ],
)
def test_mistakes_get_a_hint(line, code, advice):
    with pytest.raises(Failure) as raised:
        parse_line(line)
    assert raised.value.code == code
    assert advice in raised.value.hint


@seed(8)
@fuzzing
@given(
    st.sampled_from(sorted(BY_WORD)), st.lists(st.sampled_from([*FLAGS, "--", "=", "1", "'"]) | st.text(), max_size=5)
)
def test_any_line_parses_or_is_refused(verb, words):
    try:
        assert parse_line(" ".join([verb, *words])).command.name in COMMANDS
    except Failure as failure:
        assert failure.code in ("usage", "unknown_command")


@seed(8)
@fuzzing
@given(st.lists(st.text(st.characters(exclude_characters="\0"))))
def test_arguments_survive_shell_quoting(words):
    assert parse_line(f"launch a.py -- {shlex.join(words)}", "/home/me").arguments["args"] == words
