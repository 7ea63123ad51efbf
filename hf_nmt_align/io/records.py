"""Turn one record (a dict from a file, a dataset or a pipeline call) into a sentence pair."""

from collections.abc import Mapping, Sequence, Set
from functools import lru_cache
from itertools import repeat
from typing import Any

import numpy as np

from ..core.bad_pairs import caught
from ..core.errors import BadPairError, EmptyPairError, MissingLanguagesError
from ..core.languages import find_language
from ..core.links import NO_LINKS, LinkSet
from ..core.pharaoh import is_pharaoh, parse_links
from ..core.sentences import Sentence, SentencePair
from .columns import Columns

Record = Mapping[str, Any]

_USUAL_COLUMNS = Columns()


def as_records(table: Any) -> Any:
    """A pandas DataFrame iterates over its column names, so turn it into rows. Anything else stays as it is."""
    return table.to_dict("records") if hasattr(table, "iterrows") else table


def pair_from_record(
    record: Any, columns: Columns, raw: bool, origin: str = "", need_target: bool = True, bases: Sequence[int] = ()
) -> SentencePair:
    """Make a pair. A string is split as raw text or at spaces, as `raw` says, and `bases` go to `links_in`."""
    try:
        if not isinstance(record, Mapping):
            raise BadPairError(f"expected a dict with a source and a target, got {record!r:.60}")
        fields = _fields(record, columns, need_target)
        source = sentence_of(fields["source"], "source", raw, fields.get("raw_source"))
        target = sentence_of(fields["target"], "target", raw, fields.get("raw_target")) if "target" in fields else None
        return SentencePair(source, target, origin, **links_in(record, *bases), record=record)
    except BadPairError as error:
        raise type(error)(error.cause, origin) from None


def source_text(record: Record, columns: Columns) -> str:
    """Return a record's source as it was typed. It may be empty."""
    fields = _fields(record, columns, need_target=False)
    source = fields.get("raw_source") or fields["source"] or ""
    return source if isinstance(source, str) else sentence_of(source, "source", raw=True).text


def side_texts(record: object, columns: Columns) -> tuple[str, str]:
    """Return as much of a bad pair's source and target as its record has."""
    fields = caught(_fields, record, columns, False) if isinstance(record, Mapping) else {}
    if isinstance(fields, BadPairError):
        return "", ""
    source, target = (fields.get(f"raw_{side}") or fields.get(side) or "" for side in ("source", "target"))
    return _as_text(source), _as_text(target)


def _as_text(value: object) -> str:
    return " ".join(map(str, value)) if isinstance(value, list) else str(value)


def plain_pair(record: Record, origin: str) -> SentencePair:
    """Do what `pair_from_record` does for a record that holds nothing but a tokenised `source` and `target`, sooner."""
    source, target = Sentence.from_tokenized(record["source"]), Sentence.from_tokenized(record["target"])
    if not (source.text and target.text):
        raise EmptyPairError(f"the {'target' if source.text else 'source'} is empty", origin)
    return SentencePair(source, target, origin, record=record)


def links_in(record: Record, links_base: int = 0, gold_base: int = 0) -> dict[str, Any]:
    """
    Return the record's `links`, `gold` and `silver`, as far as it has them. This is the only reader of link columns.

    If only one of `links` and `gold_links` is there, it plays both parts, and so either base applies to it.
    """
    cells = {field: record[key] for field, key in _keys_by_field(_USUAL_COLUMNS, tuple(record)).items()}
    if cells.keys() <= {"source", "target"}:
        return {}
    if not could_be_links(cells.get("links")):  # a column may be called `links` or `alignment` by chance
        cells.pop("links", None)
    has_both = "links" in cells and "gold_links" in cells
    if not has_both:
        links_base = gold_base = links_base or gold_base

    def read(field: str, base: int) -> LinkSet | None:
        return None if cells.get(field) is None else parse_links(cells[field], base)

    found = {"links": read("links", links_base), "gold": read("gold_links", gold_base)}
    if has_both:  # in a row that still lacks its gold, predicted links must not stand in for it
        found["gold"] = found["gold"] or NO_LINKS
    role = "gold" if found["gold"] else "links"
    if (possible := read("possible_links", gold_base)) and (sure := found[role]):
        found[role] = LinkSet.of(sure.sure, sure.possible | possible.possible)
    silver = read("silver_links", 0)
    return {
        role: links for role, links in (*found.items(), ("silver", silver and silver.possible)) if links is not None
    }


@lru_cache(maxsize=64)
def _keys_by_field(columns: Columns, keys: tuple[str, ...]) -> dict[str, str]:
    return {field: keys[position] for field, position in columns.locate([str(key) for key in keys]).items()}


def has_sides(record: Record, columns: Columns) -> bool:
    """Whether the record has both a source and a target, as far as its keys show."""
    is_keyed_by_language = "translation" in record and bool(columns.source or columns.src_lang)
    return is_keyed_by_language or _keys_by_field(columns, tuple(record)).keys() >= {"source", "target"}


def _fields(record: Record, columns: Columns, need_target: bool) -> dict[str, Any]:
    fields = {field: record[key] for field, key in _keys_by_field(columns, tuple(record)).items()}
    for side in ("source", "target"):
        if f"{side}_words" in record and isinstance(fields.get(side), str):  # one of our own results
            fields |= {side: record[f"{side}_words"], f"raw_{side}": fields[side]}
    has_pair = "source" in fields and ("target" in fields or bool(columns.source))  # a lone `source` is provenance
    if not has_pair and isinstance(record.get("translation"), Mapping):
        fields |= _translation_fields(record["translation"], columns)
    for side in ("source", "target") if need_target else ("source",):
        if side not in fields:
            raise BadPairError(f"no {getattr(columns, side) or side!r} among the columns {list(record)}")
    return fields


def could_be_links(value: Any) -> bool:
    if isinstance(value, str):
        return is_pharaoh(" ".join(value.split()[:1]))
    is_list = isinstance(value, Sequence | Set | np.ndarray)
    return is_list and all(is_pharaoh(item) for item in value if isinstance(item, str))


def _translation_fields(translation: Record, columns: Columns) -> dict[str, Any]:
    source, target = columns.source or columns.src_lang, columns.target or columns.tgt_lang
    if not source or not target:
        raise MissingLanguagesError(
            f"The `translation` column holds {', '.join(translation)}. "
            "Say which is which with --src-lang and --tgt-lang (`src_lang=` and `tgt_lang=` in Python)."
        )
    fields = {}
    for side, code in (("source", source), ("target", target)):
        if (key := find_language(code, translation)) is None:
            raise BadPairError(f"the `translation` column holds {', '.join(translation)}, but not {code}")
        fields[side] = translation[key]
    return fields


def sentence_of(value: Any, side: str, raw: bool, text: Any = None) -> Sentence:
    if value is None:
        value = ""
    if isinstance(value, str):
        sentence = Sentence.from_raw(value) if raw else Sentence.from_tokenized(value)
    elif isinstance(value, Sequence | np.ndarray) and all(map(isinstance, value, repeat(str))):
        value = list(value)
        sentence = Sentence.from_words_in(text, value) if isinstance(text, str) else Sentence.from_words(value)
    else:
        raise BadPairError(f"the {side} must be a string or a list of strings, got {value!r:.60}")
    if not len(sentence):
        raise EmptyPairError(f"the {side} is empty")
    return sentence
