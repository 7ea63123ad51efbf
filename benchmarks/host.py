"""
How many pairs a second one core can feed a device, from file to file, beside an earlier commit.

All the arithmetic that a GPU would do to score a batch is replaced by a constant matrix, which links each word to the
one opposite. Reading, tokenising, batching, padding, choosing the links and writing them are all left in.
"""

import os
import resource
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import transformers
from common import hardware, parser, print_table, timed
from earlier import RELEASE, ROOT, checkout_of, measure_in, report

import hf_nmt_align
from hf_nmt_align import Aligner, Corpus, align_file

SYSTEMS = ("default", "attention")
COPIES = (1, 10)


def constant_scores(pairs: int, target_words: int, source_words: int) -> torch.Tensor:
    return (0.9 * torch.eye(target_words, source_words)).repeat(pairs, 1, 1)


def replace_networks() -> None:
    from hf_nmt_align.methods.attention import Attention
    from hf_nmt_align.methods.learned import Learned

    def scores(_scorer: object, batch: Any) -> torch.Tensor:
        source_words, target_words = torch.from_numpy(batch.encoded.word_counts).T
        is_source = torch.arange(batch.source.most_words) < source_words[:, None]
        is_target = torch.arange(batch.target.most_words) < target_words[:, None]
        rows = torch.where(is_target, 0, torch.nan)[:, :, None]
        columns = torch.where(is_source, 0, torch.nan)[:, None]
        return constant_scores(1, batch.target.most_words, batch.source.most_words) + rows + columns

    Learned.__call__ = Attention.__call__ = scores


def replace_networks_of_release() -> None:
    """Keep the steps that it did on the host."""
    from hf_nmt_align.methods import attention, learned, text_features

    def split(batch: Any) -> Any:
        source_words = max(pair.source.word_count for pair in batch.pairs)
        target_words = max(pair.target.word_count for pair in batch.pairs)
        return batch.split(constant_scores(len(batch.pairs), target_words, source_words))

    def learned_scores(scorer: Any, pairs: Sequence[Any]) -> Any:
        encoder, numbers = scorer.models.encoder, {}
        sides = [(one.pair.translation, one.pair.source) for one in pairs]
        forms = [[[text_features._form(encoder.spelled(word)) for word in side.words] for side in two] for two in sides]
        shared = [text_features._shared_letter_pairs(*two) for two in forms]
        for side in zip(*forms, strict=True):
            text_features._Side.of(side, shared, numbers, "cpu")
        return split(encoder.batch(pairs))

    learned.Learned.__call__ = learned_scores
    attention._summed = lambda translator, *arguments: split(translator.batch(arguments[-1]))


def load(system: str, data: Path, is_release: bool) -> Aligner:
    """Give each version the batches that it would give a GPU."""
    if system == "default":
        return Aligner.load(device="cpu", precision="float32", max_tokens=16384 if is_release else 65536)
    folder = data / "opus-mt-tokenizer"
    shape = {"d_model": 16, "encoder_ffn_dim": 16, "decoder_ffn_dim": 16, "encoder_layers": 1, "decoder_layers": 1}
    model = transformers.AutoModelForSeq2SeqLM.from_config(transformers.AutoConfig.from_pretrained(folder, **shape))
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    return Aligner.load(model, tokenizer=tokenizer, heads="0:0:1", max_tokens=16384)


def copied_corpus(data: Path, copies: int, folder: str) -> Corpus:
    """Return EVWA's training pairs, so many times over."""
    paths = [Path(folder, side) for side in ("en", "vi")]
    for path in paths:
        with path.open("wb") as stream:
            stream.writelines([(data / f"evwa/train.{path.name}").read_bytes()] * copies)
    return Corpus(*paths)


def measure(data: Path, system: str, copies: int) -> dict[str, float]:
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    is_release = ROOT not in Path(hf_nmt_align.__file__).parents
    replace_networks_of_release() if is_release else replace_networks()
    aligner = load(system, data, is_release)
    list(aligner.align([("Hello", "Chào")]))
    aligner.identity()  # hashing the weights is a part of starting
    with tempfile.TemporaryDirectory() as folder:
        corpus, output = copied_corpus(data, copies, folder), Path(folder, "links")
        counts, seconds = timed(lambda: align_file(corpus, output, align=aligner, strict=False))
        with output.open() as lines:
            links = sum(line.count("-") for line in lines)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return {"rate": counts["pairs"] / seconds, "links": links, "megabytes": megabytes}


def compare(data: Path) -> None:
    one_core = {"OMP_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"}
    rows = []
    with checkout_of(RELEASE) as earlier:
        for system in SYSTEMS:
            for copies in COPIES:
                arguments = __file__, data, "--measure", system, copies
                before, now = (measure_in(checkout, *arguments, **one_core) for checkout in (earlier, ROOT))
                rates = f"{before['rate']:,.0f}", f"{now['rate']:,.0f}", f"{now['rate'] / before['rate']:.1f}"
                links, megabytes = (f"{before[key]:,.0f} and {now[key]:,.0f}" for key in ("links", "megabytes"))
                rows.append([system, copies, *rates, megabytes, links])
    print_table(["Aligner", "Copies", f"Pairs/s, {RELEASE}", "Now", "Times", "Peak MB", "Links"], rows)


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--measure", nargs=2, metavar=("SYSTEM", "COPIES"), help="measure the imported package")
    chosen = arguments.parse_args()
    if chosen.measure:
        report(measure(chosen.data, chosen.measure[0], int(chosen.measure[1])))
    else:
        print(hardware(), "\n")
        compare(chosen.data)
