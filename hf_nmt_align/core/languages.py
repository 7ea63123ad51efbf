"""Match the many spellings of a language: `de`, `deu`, `de_DE`, `deu_Latn`, `German`."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import NamedTuple

from babel.core import Locale, get_global

from .errors import AlignmentError

# Individual languages that models name in place of their macrolanguage, and that CLDR does not map back to it.
_MACROLANGUAGES = {"nb": "no", "pbt": "ps", "quy": "qu", "fuv": "ff"}
_OPUS_CODES = {"pob": "pt_BR", "jap": "ja"}  # OPUS-MT's own, which are not ISO's
# ISO 639-5's families and groups, and the codes for no language in particular.
_GROUPS = """
    aav afa alg alv apa aqa aql art ath auf aus awd azc bad bai bat ber bnt btk cai cau cba ccn ccs cdc cdd cel cmc cpe
    cpf cpp crp csu cus day dmn dra egx esx euq fiu fox gem gme gmq gmw grk hmx hok hyx iir ijo inc ine ira iro itc jpx
    kar kdo khi kro map mkh mno mun myn nah nai ngf nic nub omq omv oto paa phi plf poz pqe pqw pra qwe roa sai sal sdv
    sem sgn sio sit sla smi son sqj ssa syd tai tbq trk tup tut tuw urj wak wen xgn xnd ypk zhx zle zls zlw znd
    mis mul und zxx
"""
_HEAD_FINAL = "az bn gu hi ja kk kn ko ml mn mr my ne pa si ta te tr ur uz"
_WIDELY_USED = "de fr es it pt nl pl cs sv da fi tr ru uk ar zh ja ko"
_HEADING = re.compile(r"(.*?)(?: ?[(\[]([^()]*)[)\]])?", re.DOTALL)

HEADING_WORDS = "source|target|src|tgt|trg|text|sentence|sent|segment|translation|original|string|phrase|term"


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


def is_head_final(code: str | None) -> bool:
    """Whether the language puts after a noun what English puts before it, such as "to" or "delete"."""
    return bool(code) and _parse(code or "").language in _HEAD_FINAL.split()


def is_right_to_left(code: str) -> bool:
    return _likely_script(_parse(code)) in ("Adlm", "Arab", "Aran", "Hebr", "Nkoo", "Rohg", "Syrc", "Thaa")


def english_name(code: str) -> str | None:
    return Locale("en").languages.get(_parse(code).language)


def locale_name(code: str) -> str | None:
    """Return the English name with any script or region that the code adds, such as `Portuguese (Brazil)`."""
    tag, english = _parse(code), Locale("en")
    if not (name := english_name(code)):
        return None
    script, usual = _likely_script(tag), _likely_script(_Tag(tag.language, None, None))
    is_chinese = tag.language == "zh" and (tag.script or tag.region)  # neither of its scripts goes without saying
    details = [english.scripts.get(script)] if script != usual or is_chinese else []
    details.append(english.territories.get(tag.region))
    return f"{name} ({', '.join(filter(None, details))})" if any(details) else name


@cache
def _codes_by_name(locale: str = "en") -> dict[str, str]:
    return {name.lower(): code for code, name in Locale(locale).languages.items() if len(code) == 2}


def _code_in(text: str) -> str | None:
    match = re.fullmatch(r"([a-z]{2}|[a-z]{3}(?=[-_][a-z]{4}))([-_]([a-z]{2}|[a-z]{4}))?", text.lower())
    is_code = match and (match[1] in _codes_by_name().values() or len(match[1]) == 3) and english_name(text)
    return text if is_code else None


@lru_cache(maxsize=1024)
def language_in_heading(heading: str) -> str | None:
    """Return the language of a column heading such as `fr`, `pt-BR`, `French`, `french_text` or `Target (fr-FR)`."""
    if len(heading) > 60:
        return None
    name, bracketed = _HEADING.fullmatch(heading).groups("")  # type: ignore[union-attr]
    bare = re.sub(rf"(?i)^(?:{HEADING_WORDS})s?[ _.:-]+|[ _.:-]+(?:{HEADING_WORDS})s?$", "", name)
    if in_name := _code_in(bare) or _codes_by_name().get(bare.lower()):
        code = _code_in(bracketed)  # `French (fr-CA)` says more than its name, but `French (CA)` is not Catalan
        return code if code and same_language(code, in_name) else in_name
    if re.fullmatch(r"[a-z]{2,3}[-_](?:[A-Z]{2}|[A-Z][a-z]{3})", bracketed) and len(name.split()) <= 3:
        return _code_in(bracketed)  # a whole locale shows a heading in any language, as in `Quelltext (de-DE)`
    is_role = re.fullmatch(rf"(?i)(?:(?:{HEADING_WORDS})s?[ _]?)+", name)
    return _code_in(bracketed) or _codes_by_name().get(bracketed.lower()) if is_role else None


def language_named(name: str) -> str | None:
    """Return the code of a language from its name in a widely used language, such as `Französisch` or `日本語`."""
    codes = (_codes_by_name(locale).get(name.lower()) for locale in _WIDELY_USED.split())
    return next(filter(None, codes), None) if len(name) < 25 and name.isalpha() else None


def lowercased(text: str, language: str | None) -> str:
    """Lowercase by the language's own rules. In Turkish and Azerbaijani, `I` and `İ` are two letters."""
    if language and _parse(language).language in ("tr", "az"):
        text = text.replace("I", "ı")
    return text.replace("İ", "i").lower()
