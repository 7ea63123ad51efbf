"""What is not translated: placeholders, code, addresses, and text that its author has marked."""

import re
from collections.abc import Iterator
from typing import Literal

from ..io.markup.placeholders import is_count
from ..io.markup.syntax import USUAL
from ..io.markup.tokens import Token

_CODE_ELEMENTS = frozenset(
    "code kbd math pre samp svg textarea tt var xliff:g "  # noqa: SIM905
    "apiname cmdname codeblock codeph filepath".split()  # DITA's
)
_ANDROID_VALUES = frozenset({"bool", "color", "declare-styleable", "dimen", "drawable", "fraction", "integer", "style"})
_ENDS_AN_ADDRESS = r"""\s\xa0<>"\u0e00-\u0eff\u2e80-\uffef"""  # Thai, Chinese and Japanese go on with no space
_TO_THE_NEXT_SPACE = rf"[^{_ENDS_AN_ADDRESS}]*[^{_ENDS_AN_ADDRESS}'.,;:!?)\]]"  # but without the sentence's punctuation
_CODE = re.compile(
    rf"""
    (?<![\w.+-])(?:
        (?:[a-z][a-z0-9+]{{1,15}}://|www\.|mailto:){_TO_THE_NEXT_SPACE}
        | [\w.+-]{{1,64}}@[\w-]{{1,64}}(?:\.[\w-]{{1,64}})+           # an email address
        | (?:[A-Z]:\\|\\\\\w|~/|\.\.?/|(?<!<)/[\w.-]{{1,64}}/){_TO_THE_NEXT_SPACE}  # a path
        | [@?](?:\w+:)?\w+/[\w.]+                                     # an Android resource
        | --[a-z][\w-]{{1,64}}                                        # a flag
        | \$[A-Za-z_]\w{{1,64}}                                       # a shell's variable
        | [A-Za-z0-9]*(?:_+[A-Za-z0-9]+|(?<=_)_)+_*(?<=\w{{4}})       # snake_case
        | [!-~]{{80,}}                                                # no word is this long
    )
    | \{{\{{[^{{}}]{{1,200}}\}}\}} | \{{[%\#:][^{{}}]{{1,200}}\}}     # a template's tag, or a heading's attributes
    | </?[A-Za-z][^<>]{{0,2000}}> | &[A-Za-z][\w.-]{{0,64}};         # a tag or an entity that was read as text
    | `[^`\n]{{1,200}}` | \[[!^][\w-]{{1,64}}\]:?                     # code, an alert or a footnote
    | \[\[[^\[\]\n]{{1,200}}\]\]                                      # a wiki's link
    | \\u[0-9A-Fa-f]{{4}} | (?<![0-9.])[0-9.]*%%
    """,
    re.VERBOSE | re.ASCII,
)


def is_kept_whole(tag: Token, kind: str) -> bool:
    """Whether an element is copied with all that is in it."""
    attributes = tag.attributes
    is_marked = (
        (attributes.get("translate") or "").lower() == "no"
        or attributes.get("its:translate") == "no"
        or attributes.get("translatable") == "false"  # Android's
        or attributes.get("mtype") == "protected"  # XLIFF 1.2's
        or "notranslate" in (attributes.get("class") or "").split()
    )
    is_a_value = kind == "android" and (tag.name in _ANDROID_VALUES or "type" in attributes)
    return is_marked or is_a_value or tag.role == "code" or tag.name in _CODE_ELEMENTS


def kept_spans(text: str) -> Iterator[tuple[int, int, Literal["code", "count"]]]:
    """Yield the spans of a run of text that must not change, in order, and whether each stands for a number."""
    found = [*_CODE.finditer(text), *USUAL.find(text, text)]
    done = 0
    for match in sorted(found, key=lambda match: (match.start(), -match.end())):
        if match.end() > done:
            is_number = match.re is not _CODE and is_count(match[0])
            yield max(match.start(), done), match.end(), "count" if is_number else "code"
            done = match.end()
