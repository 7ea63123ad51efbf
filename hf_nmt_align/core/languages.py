"""Match the many spellings of a language: `de`, `deu`, `de_DE`, `deu_Latn`, `German`."""

import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from babel.core import Locale, get_global

from .errors import AlignmentError

# Individual languages that models name in place of their macrolanguage, and that CLDR does not map back to it.
_MACROLANGUAGES = {"nb": "no", "pbt": "ps", "quy": "qu"}
_OPUS_CODES = {"pob": "pt_BR", "jap": "ja"}  # OPUS-MT's own, which are not ISO's
# ISO 639-5's families and groups, and the codes for no language in particular.
_GROUPS = """
    aav afa alg alv apa aqa aql art ath auf aus awd azc bad bai bat ber bnt btk cai cau cba ccn ccs cdc cdd cel cmc cpe
    cpf cpp crp csu cus day dmn dra egx esx euq fiu fox gem gme gmq gmw grk hmx hok hyx iir ijo inc ine ira iro itc jpx
    kar kdo khi kro map mkh mno mun myn nah nai ngf nic nub omq omv oto paa phi plf poz pqe pqw pra qwe roa sai sal sdv
    sem sgn sio sit sla smi son sqj ssa syd tai tbq trk tup tut tuw urj wak wen xgn xnd ypk zhx zle zls zlw znd
    mis mul und zxx
"""


class _Tag(NamedTuple):
    language: str
    script: str | None
    region: str | None


@cache
def _parse(code: str) -> _Tag:
    first, *subtags = re.split(r"[-_]", code.strip())
    first = _OPUS_CODES.get(first.lower(), first.lower())
    language, *implied = get_global("language_aliases").get(first, first).split("_")
    subtags += implied  # as in `prs`, which is `fa_AF`
    script = next((subtag.title() for subtag in subtags if len(subtag) == 4), None)
    region = next((subtag.upper() for subtag in subtags if len(subtag) == 2), None)
    return _Tag(_MACROLANGUAGES.get(language, language), script, region)


def _likely_script(tag: _Tag) -> str | None:
    likely = get_global("likely_subtags")
    return tag.script or _parse(likely.get(f"{tag.language}_{tag.region}", likely.get(tag.language, ""))).script


def same_language(first: str, second: str) -> bool:
    return _parse(first).language == _parse(second).language


def find_language(code: str, known: Iterable[str]) -> str | None:
    """Return the one of the `known` codes that `code` means, or None. Raise if several fit equally well."""
    candidates = [other for other in known if same_language(code, other)]
    if code in candidates:
        return code
    wanted = _parse(code)
    if wanted.script:
        candidates = [other for other in candidates if _parse(other).script in (None, wanted.script)]

    def closeness(other: str) -> tuple[bool, ...]:
        tag = _parse(other)
        return _likely_script(tag) == _likely_script(wanted), tag.region == wanted.region, tag.script is not None

    best = max(map(closeness, candidates), default=None)
    closest = [other for other in candidates if closeness(other) == best]
    if len({other.lower() for other in closest}) > 1:  # some models have both `pt_BR` and `pt_br`
        raise AlignmentError(f"The language {code!r} could mean any of {', '.join(closest)}. Name one of them.")
    return min(closest, default=None)


def iso_code(code: str) -> str | None:
    """Return the shortest ISO 639 code of a language, or None if the language is unknown."""
    return _parse(code).language if english_name(code) else None


def is_one_language(code: str | None) -> bool:
    """Return True for the ISO code of one language, and False for a group, such as OPUS-MT's `gem` or `ROMANCE`."""
    if code and re.fullmatch(r"[a-z]{3}", code):
        return code not in _GROUPS.split()
    return code is not None and len(iso_code(code) or "") == 2


def english_name(code: str) -> str | None:
    return Locale("en").languages.get(_parse(code).language)


@cache
def _codes_by_name() -> dict[str, str]:
    return {name.lower(): code for code, name in Locale("en").languages.items() if len(code) == 2}


def language_in_heading(heading: str) -> str | None:
    """Return the code of the language that a column heading such as `fr`, `pt-BR` or `French` names, or None."""
    codes = _codes_by_name()
    match = re.fullmatch(r"([a-z]{2}|[a-z]{3}(?=[-_][a-z]{4}))([-_]([a-z]{2}|[a-z]{4}))?", heading.lower())
    if match and (match[1] in codes.values() or len(match[1]) == 3) and english_name(heading):
        return heading
    return codes.get(heading.lower())
