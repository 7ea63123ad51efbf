"""Interface strings in many languages, from the translations that come with Chromium."""

import random
import re
import struct
from pathlib import Path

from ntrex import ParallelText

LOCALES = """
    ar bg bn ca cs da de el es es-419 et fa fi fr he hi hr hu id it ja ko lt nb nl pl pt-BR ro ru sk sr sv ta th tr uk
    vi zh-CN
"""
MOST_WORDS = 22

_AS_IN_NTREX = {"ar": "arb", "de": "deu", "es": "spa", "fi": "fin", "fr": "fra", "hi": "hin", "it": "ita", "ja": "jpn"}
_AS_IN_NTREX |= {"ko": "kor", "ro": "ron", "ru": "rus", "th": "tha", "tr": "tur", "vi": "vie", "zh-CN": "zho-CN"}
_TAG_OR_ACCESS_KEY = re.compile(r"<[^<>]*>|\(&\w\)|&(?=\w)")
_VALUE = re.compile(r"\$([1-9])")
_STYLES = "%s", "%{0}$s", "{{{0}}}", "%({1})s", "{{{1}}}", ""  # the last is an XLIFF code, which is not in the text
_NAMES = "name", "count", "value", "user", "max", "file", "date", "title", "number"


def read_pak(path: Path) -> dict[int, str]:
    """Return the strings of a resource pack of version 5, by their ids."""
    content = path.read_bytes()
    count, aliases = struct.unpack_from("<HH", content, 8)
    end = 12 + 6 * (count + 1)
    ids, offsets = zip(*struct.iter_unpack("<HI", content[12:end]), strict=True)
    texts = [content[offsets[k] : offsets[k + 1]].decode(errors="replace") for k in range(count)]
    repeats = struct.iter_unpack("<HH", content[end : end + 4 * aliases])
    return dict(zip(ids, texts, strict=False)) | {id_: texts[index] for id_, index in repeats}


def _is_plain(text: str) -> bool:
    return len(text.split()) <= MOST_WORDS and bool(re.search("[a-z]{2}", text)) and not re.search("[{\ufffd]", text)


def _as_in_other_programs(text: str, id_: int) -> str:
    """Write `$1` in one of the commoner styles, which is the same for a string in all languages."""
    generator = random.Random(id_)
    style, names = generator.choice(_STYLES), generator.sample(_NAMES, len(_NAMES))
    text = _TAG_OR_ACCESS_KEY.sub("", text)
    return _VALUE.sub(lambda value: style.format(value[1], names[int(value[1]) - 1]), text).strip()


class Chromium(ParallelText):
    def __init__(self, folder: Path) -> None:
        packs = {"eng": read_pak(folder / "en-US.pak")}
        packs |= {_AS_IN_NTREX.get(code, code): read_pak(folder / f"{code}.pak") for code in LOCALES.split()}
        ids = {text: id_ for id_, text in packs["eng"].items() if _is_plain(text)}.values()
        lines = {
            language: [_as_in_other_programs(pack.get(id_, ""), id_) for id_ in ids] for language, pack in packs.items()
        }
        super().__init__(lines, list(range(1, len(ids) + 1)))
