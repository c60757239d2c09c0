"""lldb's values."""

from __future__ import annotations

import functools
import re
from typing import Any, Iterator

import lldb

from .backend import Item, Items, Pointer, Problem, Record, Scalar, Shape, String, Value
from .names import last_name
from .shapes import member, members
from .spelling import character, real

_MAP = re.compile(r"std::(\w+::)?(unordered_)?(multi)?map<")
_RECORDS = lldb.eTypeClassStruct | lldb.eTypeClassClass | lldb.eTypeClassUnion
_VARIANT = "$variant$"
_COUNTED_ITEMS = 1 << 31


class LldbValue(Value):
    def __init__(self, value: Any) -> None:
        self._declared = value
        self.native = value.Dereference() if value.GetType().IsReferenceType() else value
        kind = self.native.GetType() if self.native.IsValid() else value.GetType().GetDereferencedType()
        self._type = kind.GetCanonicalType()

    @functools.cached_property
    def type_name(self) -> str:
        return self._declared.GetDisplayTypeName() or ""

    @functools.cached_property
    def real_type_name(self) -> str:
        return self._type.GetUnqualifiedType().GetName() or ""

    @property
    def address(self) -> int | None:
        if not self.native.IsValid() and self._declared.GetType().IsReferenceType():
            return int(self._declared.GetValueAsUnsigned())  # to a class that it knows only the name of
        address: int = self.native.GetLoadAddress()
        return None if address == lldb.LLDB_INVALID_ADDRESS else address

    @property
    def size(self) -> int:
        return int(self._type.GetByteSize())

    @property
    def alignment(self) -> int:
        return int(self._type.GetByteAlign()) if hasattr(self._type, "GetByteAlign") else 0  # New in version 19.

    def store(self, number: float) -> None:
        error = lldb.SBError()
        if not self.native.SetValueFromCString(str(number), error):
            raise Problem(error.GetCString())

    def at(self, address: int, parameter: int | None = None) -> Value:
        kind = self._type if parameter is None else self._type.GetTemplateArgumentType(parameter)
        if not kind.IsValid():
            raise LookupError(parameter)
        return LldbValue(self.native.CreateValueFromAddress("item", address, kind))

    def layout(self) -> Shape:
        value, kind = self.native.GetNonSyntheticValue(), self._type
        category, flags = kind.GetTypeClass(), kind.GetTypeFlags()
        if value.GetError().Fail():
            reason = value.GetError().GetCString() or ""
            return Scalar("<optimized out>" if re.search("optimized out|not available", reason) else "<unreadable>")
        if category & _RECORDS:
            return self._record(value)
        if category in (lldb.eTypeClassArray, lldb.eTypeClassVector):
            total = value.GetNumChildren()
            if self._is_char(kind.GetArrayElementType()) and self.address:
                return String(self.address, capacity=total or None)
            return Items(total, lambda start: ((None, _child(value, index)) for index in range(start, total)))
        if category == lldb.eTypeClassPointer:
            return self._pointer(value)
        if flags & lldb.eTypeIsFloat and not flags & lldb.eTypeIsComplex:
            return real(float(value.GetValue()), self.size)
        is_signed = flags & lldb.eTypeIsSigned
        if category == lldb.eTypeClassEnumeration or kind.GetBasicType() == lldb.eBasicTypeBool:
            return Scalar(value.GetValue(), value.GetValueAsSigned())
        if flags & lldb.eTypeIsInteger and self.size <= 8:
            number = value.GetValueAsSigned() if is_signed else value.GetValueAsUnsigned()
            is_character = self._is_char(kind) or kind.GetBasicType() in (lldb.eBasicTypeChar16, lldb.eBasicTypeChar32)
            return character(number, self.size) if is_character else Scalar(str(number), number)
        return Scalar(value.GetValue() or value.GetSummary() or "")

    def _is_char(self, kind: Any) -> bool:
        """lldb gives Rust's `i8` that name too."""
        is_named_so = kind.GetCanonicalType().GetUnqualifiedType().GetName() == "char"
        return bool(is_named_so and self.native.GetFrame().GetCompileUnit().GetLanguage() != lldb.eLanguageTypeRust)

    def _pointer(self, value: Any) -> Shape:
        address, kind = value.GetValueAsUnsigned(), self._type.GetPointeeType().GetCanonicalType()
        if self._is_char(kind) and address:
            return String(address)
        if kind.IsFunctionType() and address:
            return Scalar(f"{address:#x} <{value.GetTarget().ResolveLoadAddress(address).GetSymbol().name}>", address)
        target = value.Dereference()
        is_opaque = kind.GetBasicType() == lldb.eBasicTypeVoid or not target.GetType().IsTypeComplete()
        return Pointer(address, None if is_opaque else LldbValue(target))

    def _record(self, value: Any) -> Shape:
        children = [value.GetChildAtIndex(index) for index in range(value.GetNumChildren())]
        if len(children) == 1 and children[0].GetName() == "$variants$":
            return _live_variant(children[0].GetNonSyntheticValue()).layout()
        bases = {each.GetName() for each in self._type.bases}
        fields = [("" if each.GetName() in bases else each.GetName() or "", LldbValue(each)) for each in children]
        return Record(fields, last_name(self.real_type_name))

    def formatted(self) -> Shape | None:
        value = self.native.GetSyntheticValue()
        if not value.IsValid():
            summary = self.native.GetSummary()
            return Scalar(summary) if summary else None
        total = value.GetNumChildren(_COUNTED_ITEMS)
        if total and not (value.GetChildAtIndex(0).GetName() or "").startswith("["):
            children = [value.GetChildAtIndex(index) for index in range(min(total, 1000))]
            return Record([(each.GetName() or "", LldbValue(each)) for each in children])
        is_keyed = bool(_MAP.match(self.real_type_name))

        def starting_at(start: int) -> Iterator[Item]:
            for index in range(start, total):
                item = _child(value, index)
                yield (member(item, "first"), member(item, "second")) if is_keyed else (None, item)

        return Items(total, starting_at, is_keyed)


def _child(value: Any, index: int) -> Value:
    return LldbValue(value.GetChildAtIndex(index))


def _live_variant(variants: Any) -> Value:
    """lldb holds a Rust enum as a union. Each member is named for its tag, but for one that lends the tag its room."""
    by_tag = {each.GetName()[len(_VARIANT) :]: each for each in variants.children}
    tags = [each.GetChildMemberWithName("$discr$") for each in by_tag.values()]
    tag = next((each for each in tags if each.IsValid()), None)
    chosen = by_tag.get("")
    if tag is not None:
        number = tag.GetValueAsUnsigned()
        # The names keep only the low half of a tag, so one that is hidden in a capacity looks like a small capacity.
        if not (chosen is not None and number < 1 << 63 and _is_capacity(chosen, tag.GetLoadAddress())):
            chosen = by_tag.get(str(number), by_tag.get(str(number & 0xFFFFFFFF), chosen) if number >> 63 else chosen)
    return LldbValue((variants.children[0] if chosen is None else chosen).GetChildMemberWithName("value"))


def _is_capacity(variant: Any, address: int) -> bool:
    return any(name == "cap" and each.address == address for name, each, _ in members(LldbValue(variant)))
