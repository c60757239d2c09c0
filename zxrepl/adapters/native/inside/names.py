"""Names of functions and types, without what a compiler adds to them."""

from __future__ import annotations

import functools
import re

_SIGNATURE = re.compile(r"(?<!operator)\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)( const| &+| \[clone .*\])*$")
_RETURN_TYPE = re.compile(r"^(?:(?!operator)[\w:]+(?:<[^ ]*>)?[ *&]+)+(?=[\w:]+<.*>$)")
_RUST_SIGNS = {"LT": "<", "GT": ">", "LP": "(", "RP": ")", "RF": "&", "BP": "*", "SP": "@", "C": ","}
_RUST_ESCAPE = re.compile(rf"(?:(?<!\w)_)?\$({'|'.join(_RUST_SIGNS)}|u[0-9a-f]{{2,4}})\$")
_USUAL_PARAMETER = re.compile(
    r", (std::(allocator|less|hash|equal_to|default_delete|char_traits)<|alloc::alloc::Global|std::[\w:]+::RandomState)"
)
_STANDARD_PATH = re.compile(r"(?<![\w:])(alloc|core|std::(collections|sync|path|ffi))::([a-z_]+::)*")


@functools.lru_cache(maxsize=4096)
def bare_function_name(name: str) -> str:
    """With no parameters, return type, hash, ABI tag or symbol version."""
    if rust := re.fullmatch(r"(.*)::h[0-9a-f]{16}", name):
        # lldb leaves the escapes of Rust's mangling in.
        return _RUST_ESCAPE.sub(lambda found: _unescaped(found[1]), rust[1].replace("..", "::"))
    return _RETURN_TYPE.sub("", _SIGNATURE.sub("", without_abi_tags(name.partition("@")[0])))


def without_abi_tags(name: str) -> str:
    return re.sub(r"\[abi:\w+\]", "", name)


@functools.lru_cache(maxsize=4096)
def without_template_arguments(name: str) -> str:
    """`std::sort<…>`. Those of a library's function run to hundreds of characters, and say little."""
    pieces, depth = [], 0
    for piece in re.split(r"(operator(?:<=>|<<?=?|>>?=?|->)|->|[<>])", name):
        depth -= piece == ">"
        pieces += [] if depth else ["<…" if piece == "<" else piece]
        depth += piece == "<"
    return name if depth or name.startswith("<") else "".join(pieces)


def _unescaped(code: str) -> str:
    return _RUST_SIGNS.get(code) or chr(int(code[1:], 16))


@functools.lru_cache(maxsize=4096)
def plain_type_name(name: str) -> str:
    """`std::vector<std::string>`, and `Vec<String>`."""
    name = re.sub(r"(?<=std::)__(cxx11|1)::", "", name)
    while usual := _USUAL_PARAMETER.search(name):
        end, depth = usual.end(), usual[0].count("<")
        while depth and end < len(name):
            end, depth = end + 1, depth + {"<": 1, ">": -1}.get(name[end], 0)
        name = name[: usual.start()] + name[end:]
    return _STANDARD_PATH.sub("", name).replace(" >", ">").replace("basic_string<char>", "string")


@functools.lru_cache(maxsize=4096)
def last_name(name: str) -> str:
    """What Rust writes before the fields: `Some` for `Option<T>::Some<T>`, and nothing for a tuple."""
    count = 0 if name.startswith("(") else 1
    while count:
        name, count = re.subn(r"<[^<>]*>", "", name.replace("->", ""))
    return "" if name.startswith("(") else name.rpartition("::")[2].partition(":")[0]
