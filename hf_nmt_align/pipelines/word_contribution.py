"""`pipeline("word-contribution")`"""

from .base import PairPipeline


class WordContributionPipeline(PairPipeline):
    """
    Says of each target word whether the source (CFS) or the earlier target words (CFT) drove it more.

    `pipeline("word-contribution")` makes one. It is called and saved as `WordAlignmentPipeline` is. A result has that
    pipeline's keys, with links by prediction difference, and also `labels` by source gain, the paper's
    `relevance_labels`, each word's most relevant source word and earlier word, and the sentence's `shares`.
    CFT does not mean hallucinated: see docs/explain.md.

    Args:
        model: A translation model.
        tokenizer: Its tokenizer.
        task: The task's name, which `pipeline` fills in.
        device: Where to run. By default a GPU is used if there is one.
        dtype: Unless this is given, a half-precision model on a CPU is copied to float32.
        **options: Any that docs/align.md lists, such as `margin`. They hold for every call.

    Example:
        >>> explain = pipeline("word-contribution", model="google-t5/t5-small", src_lang="en", tgt_lang="fr")
        >>> explain("The green door.", "La porte verte.")["labels"][1:3]
        ['CFS', 'CFS']
    """

    explains = True
