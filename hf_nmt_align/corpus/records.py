"""Turn one record (a dict from a file, a dataset or a pipeline call) into a sentence pair."""

from collections.abc import Mapping, Sequence, Set
from functools import lru_cache
from typing import Any

import numpy as np

from ..errors import BadPairError, EmptyPairError, MissingLanguagesError
from ..languages import find_language
from ..links.pharaoh import is_pharaoh, parse_links
from ..links.types import GoldLinks
from ..sentences import Sentence, SentencePair
from .columns import Columns

Record = Mapping[str, Any]


def as_records(table: Any) -> Any:
    """A pandas DataFrame iterates over its column names, so turn it into rows. Anything else stays as it is."""
    return table.to_dict("records") if hasattr(table, "iterrows") else table


def pair_from_record(
    record: Record, columns: Columns, *, raw: bool, origin: str = "", need_target: bool = True, link_base: int = 0
) -> SentencePair:
    """Strings are split as raw text or at spaces, as `raw` says. Lists of words are kept."""
    try:
        fields = _fields(record, columns, need_target)
        source = sentence_of(fields["source"], "source", raw, fields.get("raw_source"))
        target = sentence_of(fields["target"], "target", raw, fields.get("raw_target")) if "target" in fields else None
        links = {
            name: parse_links(value, 0 if name == "silver_links" else link_base)
            for name, value in fields.items()
            if name.endswith("_links") and value is not None
        }
    except BadPairError as error:
        raise type(error)(error.cause, origin) from None
    gold, silver = links.get("gold_links"), links.get("silver_links")
    if gold is not None and "possible_links" in links:
        gold = GoldLinks.of(gold.sure, gold.possible | links["possible_links"].possible)
    return SentencePair(source, target, origin, gold, None if silver is None else silver.possible, record)


@lru_cache(maxsize=64)
def _keys_by_field(columns: Columns, keys: tuple[str, ...]) -> dict[str, str]:
    return {field: keys[position] for field, position in columns.locate([str(key) for key in keys]).items()}


def _fields(record: Record, columns: Columns, need_target: bool) -> dict[str, Any]:
    fields = {field: record[key] for field, key in _keys_by_field(columns, tuple(record)).items()}
    if "gold_links" in fields and "gold_links" not in record and not _could_be_links(fields["gold_links"]):
        del fields["gold_links"]  # a column that only happens to be called `alignment` or `links`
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


def _could_be_links(value: Any) -> bool:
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
    elif isinstance(value, Sequence | np.ndarray) and all(isinstance(word, str) for word in value):
        sentence = (
            Sentence.from_words_in(text, list(value)) if isinstance(text, str) else Sentence.from_words(list(value))
        )
    else:
        raise BadPairError(f"the {side} must be a string or a list of strings, got {value!r:.60}")
    if not len(sentence):
        raise EmptyPairError(f"the {side} is empty")
    return sentence
