"""Finding a function by name in JavaScript text, since V8 breaks only on places.

This may find too much, such as text in a comment. A hit counts only if V8 then gives the frame that name.
"""

import os
import re
from collections.abc import Iterator

_PARAMETERS = r"\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)"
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
    return actual in (function, "") or (function == "constructor" and owner in ("", actual))


def definitions(name: str, source: str, path: str) -> Iterator[tuple[int, int]]:
    """The line and column of the parameter list of each function that `name` may mean."""
    owner, function = split_name(name)
    if function not in source:
        return
    word = rf"(?<![\w$#]){re.escape(function)}"
    forms = (
        rf"{word}\s*(?={_PARAMETERS}\s*\{{)",
        rf"{word}\s*[=:]\s*(?:async\s+)?function\b[\s*]*[\w$]*\s*(?=\()",
        rf"{word}\s*[=:]\s*(?:async\b\s*)?(?=(?:{_PARAMETERS}|[\w$]+)\s*=>)",
    )
    for found in re.finditer("|".join(forms), source):
        before = source[: found.end()]
        if not owner or owner in _owners(source[: found.start()], path):
            # V8 counts columns in UTF-16 units.
            yield before.count("\n"), len(before.rpartition("\n")[2].encode("utf-16-le", "surrogatepass")) // 2


def _owners(before: str, path: str) -> set[str]:
    """What may qualify the name of a function that follows this text: its file, class, object or assignment."""
    owners = {os.path.basename(path).partition(".")[0]}
    for pattern in (_CLASS, _OBJECT):
        for found in pattern.finditer(before):
            inside = before[found.end() :]
            if inside.count("{") == inside.count("}") and _stays_open(inside):
                owners.update(filter(None, found.groups()))
    if assigned := re.search(r"([\w$]+?)(?:\.prototype)?\.\Z", before[-200:]):
        owners.add(assigned[1])
    return owners


def _stays_open(text: str) -> bool:
    depth = 0
    for brace in re.findall("[{}]", text):
        depth += 1 if brace == "{" else -1
        if depth < 0:
            return False
    return True
