"""Between spans and their tags, in BIO, BIOES or BILOU."""

from collections.abc import Iterable, Sequence

from ...core.errors import BadPairError

LabelledSpan = tuple[int, int, str]  # start, end and label, in words


def scheme_of(tags: Iterable[str]) -> str:
    """The letters of a span's last word and of its only word. Any one span shows the scheme."""
    letters = {tag[:1] for tag in tags}
    return next((scheme for scheme in ("ES", "LU") if letters.intersection(scheme)), "IB")


def bio_spans(tags: Sequence[str]) -> list[LabelledSpan]:
    """An `I-` that continues nothing starts a span, as in IOB1 and for conlleval."""
    spans: list[LabelledSpan] = []
    for index, tag in enumerate(tags):
        kind, label = tag[:2], tag[2:]
        if tag == "O":
            continue
        if kind not in ("B-", "I-", "E-", "S-", "L-", "U-") or not label:
            raise BadPairError(f"{tag!r:.40} is not a BIO tag; expected O, B-LABEL or I-LABEL")
        continues = kind[0] in "IEL" and index and tags[index - 1] in (f"B-{label}", f"I-{label}")
        spans.append((spans.pop()[0] if continues else index, index + 1, label))
    return spans


def bio_tags(spans: Iterable[LabelledSpan], words: int, scheme: str) -> list[str]:
    tags, (last, only) = ["O"] * words, tuple(scheme)
    for start, end, label in spans:
        letters = only if end - start == 1 else "B" + "I" * (end - start - 2) + last
        tags[start:end] = [f"{letter}-{label}" for letter in letters]
    return tags
