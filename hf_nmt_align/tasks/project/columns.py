"""Where the results of a projection go among a dataset's columns."""

from collections.abc import Mapping
from typing import Any

from ...io.results import Columnar
from .labels import ABOUT_KEYS, SOURCE_ONLY_KEYS, SPAN_COLUMNS, TAG_COLUMNS

_Features = Mapping[str, Any]

_PLACE = {"text": "", "start": 0, "end": 0}
_ELEMENT = _PLACE | {"tag": "", "source_text": "", "placed_by": "", "score": 0.0}


def markup_columns(features: _Features) -> Columnar:
    return Columnar({"elements": [_ELEMENT], "unanchored": [""], "warnings": [""], "error": ""}, replaced=("target",))


def _span_examples(span: Mapping[str, Any]) -> dict[str, Any]:
    return {"spans": [{**span, "score": 0.0, "source_text": ""}], "unplaced": [{**span, "reason": ""}], "error": ""}


def spans_columns(column: str | None, features: _Features) -> Columnar:
    """The translation's `text` and `spans` take the source's places, so that the dataset can be trained on as it is."""
    import datasets

    names = (name for name in ([column] if column else SPAN_COLUMNS) if name in features)
    spans = {name: features[name].feature for name in names if isinstance(getattr(features[name], "feature", 0), dict)}
    own = datasets.Features(next(iter(spans.values()), {})).arrow_schema
    fields = [one for one in own if one.name not in (*_PLACE, *SOURCE_ONLY_KEYS, "start_offset", "end_offset")]
    kept = tuple(name for name in ("text", "spans") if name in features)
    return Columnar(
        _span_examples(_PLACE | ({} if "label" in own.names else {"label": ""})),
        fields=dict.fromkeys(("spans", "unplaced"), fields),
        kept=kept,
        unchanged=ABOUT_KEYS,
        typed_like={f"source_{name}": name for name in kept},
    )


def tag_column(column: str | None, features: _Features) -> str | None:
    return next((name for name in ([column] if column else TAG_COLUMNS) if name in features), None)


def bio_columns(column: str | None, features: _Features) -> Columnar:
    """If the translation's `tokens` take the source's place, then so do its tags, under whichever name they had."""
    tags = tag_column(column, features)
    copies = {tags: "tags"} if tags and "tokens" in features else {}
    kept = tuple(name for name in dict.fromkeys(("tokens", "tags", *copies)) if name in features)
    typed_like = {f"source_{name}": name for name in kept} | (dict.fromkeys(("tags", *copies), tags) if tags else {})
    examples = _span_examples(_PLACE | {"label": ""}) | {"tokens": [""]} | ({} if tags else {"tags": [""]})
    return Columnar(examples, kept=kept, copies=copies, typed_like=typed_like)


def answer_columns(features: _Features) -> Columnar:
    typed_like = {"answers": "answers"} if "string" in str(features.get("answers")) else {}
    return Columnar({"error": ""}, replaced=("answers", "plausible_answers", "is_impossible"), typed_like=typed_like)
