"""The methods written as plain loops over the library's own forward pass."""

import numpy as np
import torch

from hf_nmt_align.core.sentences import Sentence, SentencePair


def merge(piece_scores, target_words, source_words):
    """Footnote 3 of the paper. (target pieces, source pieces) -> (target words, source words)"""
    rows = np.array([piece_scores[np.equal(target_words, j)].mean(0) for j in range(max(target_words) + 1)])
    return np.array([rows[:, np.equal(source_words, i)].sum(1) for i in range(max(source_words) + 1)]).T


@torch.no_grad()
def label_probabilities(model, inputs, module=None, positions=(), replacement=0.0):
    """P(label) at each step, with the output of the embedding `module` replaced at `positions`."""

    def occlude(_module, _inputs, output):
        output = output.clone()
        output[0, list(positions)] = replacement
        return output

    hook = module and module.register_forward_hook(occlude)
    probabilities = model(**inputs).logits[0].softmax(-1)
    if hook:
        hook.remove()
    return probabilities.gather(-1, inputs["labels"].T)[:, 0].numpy()


def piece_words(align, source, target):
    """Return the word of each source piece and of each target piece, as a pipeline's model splits a pair."""
    encoded = align.aligner.scorer.encode([SentencePair(Sentence.from_raw(source), Sentence.from_raw(target))])
    return encoded.source.words.values, encoded.target.words.values
