"""Parsing Java expressions: literals, names, members, calls, indexing, operators, casts and assignment."""

import re
from typing import Any, NamedTuple

from zxrepl.adapters.java.arithmetic import number_of
from zxrepl.adapters.java.jdwp import NULL, Value
from zxrepl.adapters.java.mirror import PRIMITIVE_TAGS
from zxrepl.dap.connection import Refused

_TOKEN = re.compile(
    r"""\s*( "(?:[^"\\]|\\.)*" | '(?:[^'\\]|\\[^']*|\\')' | 0[xXbB][\da-fA-F_]+[lL]?
    | (?:\d[\d_]*(?:\.[\d_]*)?|\.\d[\d_]*)(?:[eE][-+]?\d+)?[lLfFdD]? | [\w$]+
    | >>>=? | <<=? | >>=? | && | \|\| | \+\+ | -- | -> | :: | [-+*/%&|^<>=!]=? | \S )""",
    re.VERBOSE,
)
_LEVELS = ("||", "&&", "|", "^", "&", "== !=", "< <= > >= instanceof", "<< >> >>>", "+ -", "* / %")
_PRECEDENCE = {symbol: level for level, symbols in enumerate(_LEVELS, 1) for symbol in symbols.split()}
_ASSIGNMENT = re.compile(r"(|[-+*/%&|^]|<<|>>>?)=")
_CONSTANTS = {"true": Value("Z", True), "false": Value("Z", False), "null": NULL}
_ESCAPES = {"b": "\b", "t": "\t", "n": "\n", "f": "\f", "r": "\r", "s": " ", "0": "\0"}
_NAME = re.compile(r"(?!\d)[\w$]+")


class Node(NamedTuple):
    kind: str
    parts: tuple[Any, ...]


def _node(kind: str, *parts: Any) -> Node:
    return Node(kind, parts)


def parse(text: str) -> Node:
    parser = _Parser(_TOKEN.findall(text.strip().removesuffix(";")))
    try:
        tree = parser.expression()
    except RecursionError:
        raise Refused("The expression is nested too deeply.") from None
    parser.expect("")
    return tree


class _Parser:
    def __init__(self, tokens: list[str]) -> None:
        self._tokens = tokens
        self._position = 0

    def expression(self) -> Node:
        left = self._binary(1)
        if self._accept("?"):
            chosen = self.expression()
            self.expect(":")
            return _node("choice", left, chosen, self.expression())
        if assignment := _ASSIGNMENT.fullmatch(self._peek()):
            self._take()
            right = self.expression()
            return _node("assign", left, right, assignment[1])
        return left

    def expect(self, token: str) -> None:
        if not self._accept(token):
            raise self._surprise()

    def _binary(self, lowest: int) -> Node:
        left = self._unary()
        while (level := _PRECEDENCE.get(self._peek(), 0)) >= lowest:
            symbol = self._take()
            if symbol == "instanceof":
                left = _node("instanceof", left, self._type_name())
            else:
                left = _node("binary", symbol, left, self._binary(level + 1))
        return left

    def _unary(self) -> Node:
        if self._peek() in ("-", "+", "!", "~"):
            return _node("unary", self._take(), self._unary())
        start = self._position
        if self._accept("(") and _NAME.fullmatch(self._peek()):
            name = self._take()
            while self._peek() == "." and _NAME.fullmatch(self._peek(1)):
                name += self._take() + self._take()
            if name in PRIMITIVE_TAGS and self._accept(")"):
                return _node("cast", PRIMITIVE_TAGS[name], self._unary())
            if self._accept(")") and re.match(r"""(?!instanceof$)[\w$("']""", self._peek()):
                return self._unary()  # Members are looked up in an object's own class, so this cast adds nothing.
        self._position = start
        return self._postfix(self._primary())

    def _primary(self) -> Node:
        token = self._peek()
        if self._accept("("):
            inner = self.expression()
            self.expect(")")
            return inner
        if self._accept("new"):
            return _node("new", self._type_name(), self._arguments())
        if token in _CONSTANTS or re.match(r"\.?\d|'.", token):
            return _node("constant", _constant(self._take()))
        if re.match('".', token):
            return _node("string", _unescaped(self._take()))
        name = self._name()
        return _node("call", None, name, self._arguments()) if self._peek() == "(" else _node("name", name)

    def _postfix(self, node: Node) -> Node:
        while True:
            if self._accept("."):
                name = self._name()
                is_call = self._peek() == "("
                node = _node("call", node, name, self._arguments()) if is_call else _node("member", node, name)
            elif self._accept("["):
                node = _node("index", node, self.expression())
                self.expect("]")
            else:
                return node

    def _arguments(self) -> list[Node]:
        self.expect("(")
        arguments: list[Node] = []
        while not self._accept(")"):
            if arguments:
                self.expect(",")
            arguments.append(self.expression())
        return arguments

    def _type_name(self) -> str:
        name = self._name()
        while self._accept("."):
            name += "." + self._name()
        return name

    def _name(self) -> str:
        if not _NAME.fullmatch(self._peek()):
            raise self._surprise()
        return self._take()

    def _peek(self, ahead: int = 0) -> str:
        return "".join(self._tokens[self._position + ahead :][:1])

    def _take(self) -> str:
        self._position += 1
        return self._peek(-1)

    def _accept(self, token: str) -> bool:
        is_next = self._peek() == token
        self._position += is_next
        return is_next

    def _surprise(self) -> Refused:
        if self._peek() in ("->", "::", "++", "--", "{"):
            return Refused(f"`{self._peek()}` is beyond what zxrepl evaluates of Java.")
        return Refused(f"`{self._peek()}` is unexpected there." if self._peek() else "The expression is incomplete.")


def _constant(token: str) -> Value:
    if token in _CONSTANTS:
        return _CONSTANTS[token]
    digits = token.replace("_", "").lower()
    try:
        if token.startswith("'"):
            return number_of("C", ord(_unescaped(token)))
        if not digits.startswith("0x") and re.search("[.efd]", digits):
            return number_of("F" if digits.endswith("f") else "D", float(digits.rstrip("fd")))
        whole = digits.removesuffix("l")
        number = int(whole, 8 if re.match(r"0\d", whole) else 0)
    except (ValueError, TypeError):
        raise Refused(f"{token} is not a literal.") from None
    bits = (64 if digits.endswith("l") else 32) - (not digits.startswith("0"))
    if number > 1 << bits:
        raise Refused(f"{token} is too large for {'a long' if digits.endswith('l') else 'an int'}.")
    return number_of("J" if digits.endswith("l") else "I", number)


def _unescaped(literal: str) -> str:
    def meaning(escape: re.Match[str]) -> str:
        return chr(int(escape[1], 16)) if escape[1] else _ESCAPES.get(escape[2], escape[2])

    return re.sub(r"\\(?:u([\da-fA-F]{4})|(.))", meaning, literal[1:-1])
