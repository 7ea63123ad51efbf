"""Convert between labelled spans and BIO, BIOES or BILOU tags."""

from collections.abc import Iterable, Sequence

from ...core.errors import BadPairError

LabelledSpan = tuple[int, int, str]  # start, end and label, in words


def scheme_of(tags: Iterable[str]) -> str:
    """
    Return the tags' scheme as two letters: the prefix for the last word of a span, and that for a one-word span.

    That is `ES` for BIOES, `LU` for BILOU and `IB` for plain BIO. Any one span is enough to tell them apart.
    """
    letters = {tag[:1] for tag in tags}
    return next((scheme for scheme in ("ES", "LU") if letters.intersection(scheme)), "IB")


def bio_spans(tags: Sequence[str]) -> list[LabelledSpan]:
    """Return the spans that `tags` mark. An `I-` that continues nothing starts a span, as in IOB1 and conlleval."""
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
    """Return a tag for each of the `words`, in a `scheme` from `scheme_of`."""
    tags, (last, only) = ["O"] * words, tuple(scheme)
    for start, end, label in spans:
        letters = only if end - start == 1 else "B" + "I" * (end - start - 2) + last
        tags[start:end] = [f"{letter}-{label}" for letter in letters]
    return tags
