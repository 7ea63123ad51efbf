"""One JSON value a line."""

import json
import re
from typing import Any

# Valid inside a JSON string, but many readers take them for line ends. A lone surrogate cannot be written as UTF-8.
_UNSAFE = re.compile("[\x85\u2028\u2029\ud800-\udfff]")


def json_line(value: Any) -> str:
    """What JSON has no type for, such as a date in a dataset's row, becomes its text."""
    text = json.dumps(value, ensure_ascii=False, default=str)
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)
