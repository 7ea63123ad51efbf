"""The table of methods. To add one, write its `Scorer` in `methods/`, and give it a row here."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from .units import parse_heads


class MethodOption(NamedTuple):
    """
    An option of one method. It becomes a keyword in Python, a flag, and a key of the stored settings.

    Attributes:
        kind: `bool`, `int` (0 or more), `float` or `str`.
        default: Its value when it is not given.
        help: Its line in `--help`.
        choices: The values that it may have, if there are few.
        parse: Checks a value and returns the form that is kept, if `kind` and `choices` do not say enough.
        needs: What the method needs besides, when the option is given.
        per_model: Whether a value suits only one model, and so is not passed on to the reverse direction's.
    """

    kind: type
    default: Any
    help: str
    choices: tuple[str, ...] = ()
    parse: Callable[[Any], Any] | None = None
    needs: tuple[str, ...] = ()
    per_model: bool = False


class Method(NamedTuple):
    """
    A way to score every source word against every target word.

    Attributes:
        scorer: Names its `Scorer` class.
        needs: Any of `translator`, `encoder`, `head` (a fitted one) and `corpus` (pairs to count words in).
        decoding: The usual decoder, and the usual threshold for the decoders that have one.
        gives_scores: Whether its matrix already holds link scores from 0 to 1.
        options: Its own options, by name.
        fit: For a fitted method, names the function that takes an aligner and a `FitPlan`, and trains its head.
    """

    scorer: str
    needs: tuple[str, ...] = ()
    decoding: tuple[str, float] = ("map", 0.35)
    gives_scores: bool = False
    options: Mapping[str, MethodOption] = {}
    fit: str | None = None


METHODS = {
    "learned": Method(
        "methods.learned:Learned",
        needs=("head",),
        decoding=("threshold", 0.45),
        gives_scores=True,
        fit="training.fitting.learned:fit",
    ),
    "similarity": Method(
        "methods.similarity:Similarity",
        needs=("encoder",),
        decoding=("threshold", 0.3),
        gives_scores=True,
        options={"layer": MethodOption(int, None, "The encoder's layer to compare words in. 0 is the embeddings.")},
    ),
    "attention": Method(
        "methods.attention:Attention",
        needs=("translator",),
        decoding=("two-way", 0.35),
        options={
            "heads": MethodOption(
                str,
                None,
                "The heads to average, as layer:head:shift, such as 0:3:1,4:1:0. Or auto, for the probe's.",
                parse=parse_heads,
                per_model=True,
            ),
            "full_context": MethodOption(bool, False, "Let the decoder see the whole target.", per_model=True),
        },
    ),
    "pooled-attention": Method("methods.attention:PooledAttention", needs=("translator",)),
    "prediction-difference": Method(
        "methods.prediction_difference:PredictionDifference",
        needs=("translator",),
        options={
            "occlusion": MethodOption(
                str, "piece", "Hide one piece at a time (the default), or one word.", ("piece", "word")
            ),
            "log_probs": MethodOption(bool, False, "Compare log-probabilities, not probabilities."),
            "samples": MethodOption(
                int, 0, "Replace each piece this many times, instead of zeroing it.", needs=("corpus",)
            ),
            "seed": MethodOption(int, 0, "The seed of --samples."),
        },
    ),
    "explicit": Method(
        "methods.explicit:Explicit",
        needs=("translator", "head"),
        fit="training.fitting.explicit:fit",
    ),
    "pmi": Method(
        "methods.pmi:PMIScorer",
        needs=("corpus",),
        options={"over_links": MethodOption(bool, False, "Count only the corpus's linked words, not all pairs.")},
    ),
}

#: Every method's options. They share one namespace with the other settings.
OPTIONS = {name: option for method in METHODS.values() for name, option in method.options.items()}
FITTED_METHODS = [name for name, method in METHODS.items() if method.fit]

EXPLAINING_METHOD = "prediction-difference"  # its matrix is the source's half of each word's relevances
LINK_HEAD_METHOD = "learned"
UNIT_METHOD = "attention"  # it reads the units in its option `heads`


def best_method(method_of_head: str | None, has_translator: bool) -> str:
    """Return the method that `auto` stands for, with a model that stores none."""
    return method_of_head or (UNIT_METHOD if has_translator else "similarity")


def needs_model(method: str | None) -> bool:
    return method not in METHODS or bool(set(METHODS[method].needs) - {"corpus"})
