"""Reproducers that this version did not write: earlier releases' and damaged ones."""

import asyncio
import json
import os
import zipfile

import pytest
from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st
from support.driver import ROOT

from zxrepl.engine.outside import Outside
from zxrepl.engine.snapshots import read_recording
from zxrepl.journal import archive
from zxrepl.journal.writer import Journal
from zxrepl.language import limits
from zxrepl.language.errors import Failure
from zxrepl.replay.player import RecordedWorld
from zxrepl.replay.replaying import replay

KEPT = sorted((ROOT / "tests" / "reproducers").glob("*.zxr"))
SAMPLE = ROOT / "tests" / "reproducers" / "format-1-debugpy.zxr"
JUNK = st.sampled_from([None, True, -1, 2**70, 1.5, "", "/etc/passwd", [], [[]], {}, {"a": None}])
fuzzing = settings(max_examples=150, deadline=None, database=None, suppress_health_check=list(HealthCheck))


def members():
    with zipfile.ZipFile(SAMPLE) as zipped:
        return {name: zipped.read(name).decode() for name in zipped.namelist()}


def save(path, texts):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as zipped:
        for name, text in texts.items():
            zipped.writestr(name, text)
    return str(path)


def test_every_kept_file_replays_and_opens(zx):
    assert SAMPLE in KEPT
    for path in KEPT:
        holds = zx(f"reproducer info {path}")["holds"]
        shown = []
        replay(str(path), lambda line, reply: shown.append(line))  # noqa: B023
        assert len(shown) == holds["commands"]
        first = zx(f"reproducer open {path}")
        assert first["locals"]
        assert first["code"] in "".join(zx("list")["lines"])
        assert len(zx("history")["stops"]) == holds["stops"] > 1


def test_bad_files_name_the_cause(zx, tmp_path):
    whole, sample = SAMPLE.read_bytes(), members()
    (tmp_path / "cut").write_bytes(whole[: len(whole) // 2])
    (tmp_path / "flipped").write_bytes(whole[:80] + bytes(40) + whole[120:])
    (tmp_path / "text").write_text("hello")
    os.mkfifo(tmp_path / "pipe")
    save(tmp_path / "other", {"readme": "hello"})
    save(tmp_path / "newer", sample | {"manifest.json": '{"format":2}'})
    save(tmp_path / "deep", sample | {"stops.jsonl": "[" * 100_000})
    save(tmp_path / "huge", sample | {"output.txt": bytes(limits.REPRODUCER_BYTES)})
    causes = {"cut": "cut short", "flipped": "corrupt", "text": "not a reproducer", "pipe": "not a file"}
    causes |= {"other": "no manifest", "newer": "format 2", "deep": "corrupt", "huge": "limit", "absent": "No such"}
    for name, cause in causes.items():
        code = {"huge": "too_large", "absent": "not_found"}.get(name, "bad_file")
        assert cause in zx.fails(f"reproducer open {tmp_path / name}", code)["message"]
        with pytest.raises(Failure, match=cause):
            replay(str(tmp_path / name), print)
    assert zx.shell_json("--replay", tmp_path / "cut")[0] == 1
    zx.fails(f"reproducer info {tmp_path / 'cut'}", "bad_file")
    zx.fails(f"reproducer rerun {tmp_path / 'cut'}", "bad_file")


def test_no_path_in_the_file_is_touched(zx, tmp_path):
    private = tmp_path / "private.py"
    private.write_text("not for strangers\n" * 50)
    texts = members()
    recorded = json.loads(texts["manifest.json"])["sources"][0]["path"]
    texts["stops.jsonl"] = texts["stops.jsonl"].replace(recorded, str(private))
    path = save(tmp_path / "hostile.zxr", texts | {"../escaped": "x"})
    assert "code" not in zx(f"reproducer open {path}")
    zx.fails("list", "not_captured")
    zx.fails(f"list {private}:1", "not_captured")
    assert not list(tmp_path.parent.glob("**/escaped"))


def _damage(value, data):
    keys = list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    if not keys or data.draw(st.integers(0, 5)) == 0:
        return data.draw(JUNK)
    key = data.draw(st.sampled_from(keys))
    if data.draw(st.integers(0, 5)) == 0:
        del value[key]
    else:
        value[key] = _damage(value[key], data)
    return value


def _use(path):
    """Whatever the file holds, each use ends in a result or in one of our own failures."""

    async def explore():
        read_recording(Outside(RecordedWorld([]), Journal()), path, archive.read_for_exploring(path))

    codes = set()
    for use in (lambda: replay(path, lambda line, reply: None), lambda: asyncio.run(explore())):
        try:
            use()
        except Failure as failure:
            codes.add(failure.code)
    return codes


@seed(5)
@fuzzing
@given(st.data())
def test_damaged_contents(tmp_path, data):
    texts = members()
    name = data.draw(st.sampled_from(["manifest.json", "journal.jsonl", "stops.jsonl"]))
    lines = [texts[name]] if name == "manifest.json" else texts[name].splitlines()
    index = data.draw(st.integers(0, len(lines) - 1))
    lines[index] = json.dumps(_damage(json.loads(lines[index]), data))
    assert _use(save(tmp_path / "damaged.zxr", texts | {name: "\n".join(lines)})) <= {"bad_file", "diverged"}


@seed(5)
@fuzzing
@given(st.integers(0, 10**6), st.binary(min_size=1, max_size=4))
def test_damaged_bytes(tmp_path, place, junk):
    whole = bytearray(SAMPLE.read_bytes())
    place = len(whole) - 1 - place % len(whole)
    whole[place : place + len(junk)] = junk
    (tmp_path / "damaged.zxr").write_bytes(whole)
    assert _use(str(tmp_path / "damaged.zxr")) <= {"bad_file", "too_large"}
