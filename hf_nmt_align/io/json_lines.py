"""Format values as JSON Lines."""

import json
import re
from typing import Any

# JSON allows these unescaped, but many readers take the first three for line ends, and UTF-8 has no lone surrogates.
_UNSAFE = re.compile("[\x85\u2028\u2029\ud800-\udfff]")


def json_line(value: Any) -> str:
    """Return `value` as one line of JSON. Anything that JSON has no type for, such as a date, becomes a string."""
    text = json.dumps(value, ensure_ascii=False, default=str)
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)
