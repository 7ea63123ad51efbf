"""`pipeline("word-alignment")`"""

from typing import Any

from ..core.progress import Progress
from ..io.corpus import Corpus
from ..training.fitting.calibration import calibrate_heads
from ..training.fitting.examples import FitPlan
from ..training.fitting.fit import fit_head
from ..training.fitting.head_search import Calibration
from .base import PairPipeline


class WordAlignmentPipeline(PairPipeline):
    """
    Links the words of a sentence to the words of its translation. `pipeline("word-alignment")` makes one.

    Args:
        model: A translation model, a multilingual encoder or a fitted head.
        tokenizer: Its tokenizer. A fitted head has none.
        task: The task's name, which `pipeline` fills in.
        device: Where to run. By default a GPU is used if there is one.
        dtype: Unless this is given, a half-precision model on a CPU is copied to float32.
        **options: Any that docs/align.md lists. They hold for every call.

    Attributes:
        aligner: The `Aligner` that does the work.
        heads: The attention heads in use, as for `Aligner`.

    Example:
        >>> align = pipeline("word-alignment", model="google-t5/t5-small", src_lang="en", tgt_lang="fr")
        >>> align("The green door.", "La porte verte.")["links"]
        [[0, 0], [1, 2], [2, 1], [3, 3]]
    """

    def calibrate(
        self, pairs: Any, max_pairs: int = 200, progress: Progress | None = None, *, strict: bool = True
    ) -> Calibration:
        """
        Choose a translation model's attention heads and threshold from your own pairs, and use them from now on.

        Args:
            pairs: A list, dataset or `Corpus`. If pairs have `gold_links` (and `possible_links`), the choice is the one
                with the lowest AER on them. Otherwise it is the heads that agree best with the current links.
            max_pairs: Use at most this many pairs, from the top.
            progress: Is called with the number of pairs that have just been read.
            strict: Raise a bad pair. If False, warn and leave it out.

        Returns:
            The chosen `heads` and `threshold`, and the number of `pairs`. With enough gold, also `aer_before` and
            `aer_after` on the `held_out_pairs`. `save_pretrained` stores the choice.

        Example:
            >>> align = pipeline("word-alignment", model="google-t5/t5-small", src_lang="en", tgt_lang="fr")
            >>> len(align.calibrate(Corpus("examples/en-fr.txt")).heads)
            8
        """
        self.aligner, result = calibrate_heads(self.aligner, _to_learn_from(pairs), max_pairs, strict, progress)
        return result

    def fit(
        self,
        pairs: Any,
        method: str = "learned",
        *,
        epochs: int | None = None,
        max_pairs: int | None = None,
        seed: int = 0,
        strict: bool = True,
    ) -> dict[str, float]:
        """
        Fit a small head on the frozen model, and use it from now on. `save_pretrained` then saves the head.

        Args:
            pairs: A list, dataset or `Corpus`, whose pairs have `gold_links` (and `possible_links`) or `silver_links`.
                If no pair has any, automatic links are made first. Give 100 pairs or more.
            method: `learned` for a link head, or `explicit` for the explicit alignment model.
            epochs: The number of passes over the pairs. By default, fewer pairs get more passes.
            max_pairs: Use at most this many pairs, from the top. By default 2,000 for `learned`, and otherwise all.
            seed: The seed of the shuffling and of the first weights.
            strict: Raise a bad pair. If False, warn and leave it out.

        Returns:
            The number of training `pairs` and of `held_out_pairs`. If any were held out, also the `held_out_aer` on
            them, which is called `held_out_silver_aer` if the links were automatic.

        Example:
            >>> align = pipeline("word-alignment")
            >>> align.fit(Corpus("examples/en-fr.txt", gold_links="examples/en-fr.links"), epochs=1)
            {'pairs': 6, 'held_out_pairs': 0}
        """
        self.aligner = fit_head(self.aligner, _to_learn_from(pairs), method, FitPlan(epochs, max_pairs, seed, strict))
        return dict(self.aligner.model.scores)


def _to_learn_from(pairs: Any) -> Any:
    return pairs.for_learning() if isinstance(pairs, Corpus) else pairs
