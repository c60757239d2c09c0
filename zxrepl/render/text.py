"""Lines of styled text. Whatever comes from a program goes in through `plain`, so it is never markup or an escape."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from rich.cells import cell_len, chop_cells
from rich.text import Text

# Not the TypedDicts of `language.replies`: a reply that was cut may lack any key.
Json = dict[str, Any]
Lines = Iterator[Text]

# Control characters, those that reorder or break a line, and what Python makes of bytes that are not UTF-8.
_CONTROLS = "\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff"
_UNSAFE, _UNSAFE_IN_A_STREAM = re.compile(f"[\t\n{_CONTROLS}]"), re.compile(f"[{_CONTROLS}]")
_NARROWEST_COLUMN = 12


class Page(NamedTuple):
    """Where lines will be shown. With no `width` it is a pipe or a file, and nothing is cut to fit."""

    width: int | None = None
    folds_frames: bool = False
    selected_frame: int | None = None


def visible(data: object) -> str:
    return _UNSAFE.sub(_escaped, str(data))


def visible_stream(output: str) -> str:
    """Like `visible`, but line ends and tabs stay."""
    return _UNSAFE_IN_A_STREAM.sub(_escaped, output)


def _escaped(found: re.Match[str]) -> str:
    return found[0].encode("unicode_escape").decode()


def plain(data: object, style: str = "") -> Text:
    text = Text()
    return text.append(visible(data), style or None)


def muted(data: object) -> Text:
    return plain(data, "muted")


def join(*parts: Text | str | None, between: str = "") -> Text:
    """Empty parts are left out. A string is plain text."""
    return muted(between).join(plain(part) if isinstance(part, str) else part for part in parts if part)


def block(data: str, style: str = "") -> Lines:
    """Text of several lines, as a program wrote it."""
    for line in data.removesuffix("\n").split("\n") if data else []:
        yield plain(line.expandtabs(), style)


def prose(sentence: str, style: str = "") -> Text:
    """One of our own sentences, whose backquotes mark what can be typed."""
    text = plain(sentence, style)
    text.highlight_regex("`[^`]*`", "typed")
    return text


def wrapped(sentences: str, width: int | None, style: str = "", indent: str = "") -> Lines:
    for paragraph in sentences.split("\n"):
        text, start = prose(paragraph.expandtabs(), style), 0
        for word in re.finditer(r"\S+", text.plain) if width else []:
            if word.start() > start and cell_len(indent + text.plain[start : word.end()]) > (width or 0):
                yield join(indent, text[start : word.start() - 1])
                start = word.start()
        yield join(indent, text[start:])


def fit(line: Text, width: int | None) -> Text:
    if width and line.cell_len > width:
        line = line.copy()
        line.truncate(width, overflow="ellipsis")
    return line


def folded(line: Text, width: int | None) -> list[Text]:
    """In pieces that each fit."""
    if not width or line.cell_len <= width:
        return [line]
    return list(line.divide(accumulate(map(len, chop_cells(line.plain, width)[:-1]))))


def padded(text: Text, width: int, *, right: bool = False) -> Text:
    gap = " " * (width - text.cell_len)
    return join(gap, text) if right else join(text, gap)


def table(rows: Iterable[Sequence[Text | str]], width: int | None, heads: Sequence[str] = (), right: int = 0) -> Lines:
    """Aligned columns, the first `right` of them to the right. An empty column goes; the widest give way."""
    body = [[plain(cell) if isinstance(cell, str) else cell for cell in row] for row in rows]
    kept = [index for index, column in enumerate(zip(*body, strict=True)) if any(column)]
    body = [[muted(head) for head in heads]] * bool(heads and body) + body
    widths = {index: max(row[index].cell_len for row in body) for index in kept}
    while width and (excess := sum(widths.values()) + 2 * len(kept) - 2 - width) > 0:
        widest = max(widths, key=widths.__getitem__)
        if widths[widest] <= _NARROWEST_COLUMN:
            break
        widths[widest] -= 1 + excess // 16
    for row in body:
        cells = [padded(fit(row[index], widths[index]), widths[index], right=index < right) for index in kept]
        line = join(*cells, between="  ")
        line.rstrip()
        yield fit(line, width)


def location(reply: Json) -> Text:
    if "file" in reply:
        return plain(reply["file"] + (f":{reply['line']}" if "line" in reply else ""), "place")
    return plain(reply.get("address", ""), "place")


def place(reply: Json) -> Text:
    return join(plain(reply.get("function", ""), "function"), location(reply), between=" at ")


def times(number: int) -> Text:
    return muted(f" ×{number:,}" if number > 1 else "")


def cut_short(command: str) -> Text:
    return prose(f"… cut short: `{command}` has the rest.", "muted")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
