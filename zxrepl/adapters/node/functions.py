"""Finding a function by name in JavaScript text, since V8 breaks only on places.

This may find too much, such as text in a comment. A hit counts only if V8 then gives the frame that name.
"""

import os
import re
from collections.abc import Iterator

_PARAMETERS = r"\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)"
_DECLARATION = re.compile(rf"(?:\s|//.*|/\*(?s:.*?)\*/)*+(?:async\s+)?function\b[\s*]*[\w$]+\s*{_PARAMETERS}\s*\{{")
_BRACE = re.compile("[{}]")
_CLASS = re.compile(r"(?:([\w$]+)\s*=\s*)?\bclass\b\s*([\w$]*)[^{;\n]*\{")
_OBJECT = re.compile(r"([\w$]+)\s*=\s*\{")


def split_name(name: str) -> tuple[str, str]:
    """`Cart.prototype.add` is the function `add` of the owner `Cart`."""
    *owners, function = name.replace(".prototype.", ".").split(".")
    return owners[-1] if owners else "", function


def is_named(name: str, frame_name: str) -> bool:
    owner, function = split_name(name)
    actual = re.split("[. ]", frame_name)[-1]
    # V8 calls a constructor by its class, and has no name for a function that was assigned to a property.
    return actual in (function, "<anonymous>") or (function == "constructor" and owner in ("", actual))


def definitions(name: str, source: str, path: str) -> Iterator[tuple[int, int]]:
    """Where the body begins of each function that `name` may mean: a line, and a column in UTF-16 units."""
    owner, function = split_name(name)
    if function not in source:
        return
    word = rf"(?<![\w$#]){re.escape(function)}"
    forms = (
        rf"{word}\s*{_PARAMETERS}\s*\{{",
        rf"{word}\s*[=:]\s*(?:async\s+)?function\b[\s*]*[\w$]*\s*{_PARAMETERS}\s*\{{",
        rf"{word}\s*[=:]\s*(?:async\b\s*)?(?:{_PARAMETERS}|[\w$]+)\s*=>(?:\s*\{{)?",
    )
    for found in re.finditer("|".join(forms), source):
        before = source[: found.start()]
        if not before.rpartition("\n")[2].lstrip().startswith("//") and (not owner or owner in _owners(before, path)):
            head = source[: _past_inner_functions(source, found.end())]
            yield head.count("\n"), len(head.rpartition("\n")[2].encode("utf-16-le", "surrogatepass")) // 2


def _past_inner_functions(source: str, start: int) -> int:
    """V8 moves a breakpoint to the next code in the text, even if that is in a function declared within."""
    while source[start - 1] != ">" and (inner := _DECLARATION.match(source, start)):
        start = _end_of_block(source, inner.end()) or len(source)
    return start


def _end_of_block(source: str, start: int) -> int | None:
    depth = 0
    for brace in _BRACE.finditer(source, start):
        depth += 1 if brace[0] == "{" else -1
        if depth < 0:
            return brace.end()
    return None


def _owners(before: str, path: str) -> set[str]:
    """What may qualify the name of a function that follows this text: its file, class, object or assignment."""
    owners = {os.path.basename(path).partition(".")[0]}
    for pattern in (_CLASS, _OBJECT):
        for found in pattern.finditer(before):
            if _end_of_block(before, found.end()) is None:
                owners.update(filter(None, found.groups()))
    if assigned := re.search(r"([\w$]+?)(?:\.prototype)?\.\Z", before[-200:]):
        owners.add(assigned[1])
    return owners
