"""A reply as the one line that a client reads."""

import json
import re
from collections.abc import Mapping
from typing import Any

_compact = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
# JSON allows these raw, but terminals obey the first range and some readers take the others for line ends.
_UNSAFE = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff]")


def to_json(value: Any) -> str:
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", _compact(value))


def encode(reply: Mapping[str, Any]) -> bytes:
    return to_json(reply).encode() + b"\n"
