"""Silver links on EVWA: trained on the training and test text together, without gold, and scored on the test pairs."""

import os
import tempfile

import datasets
from common import hardware, parser, print_table, timed
from evwa import evwa_split

from hf_nmt_align import add_silver_links, alignment_error_rate

if __name__ == "__main__":
    data = parser(__doc__).parse_args().data
    test = evwa_split(data, "test")
    corpus = datasets.concatenate_datasets([test, evwa_split(data, "train")]).select_columns(["source", "target"])

    def row(aligner: str) -> list[str]:
        linked, seconds = timed(lambda: add_silver_links(corpus, aligner))
        return [
            aligner,
            f"{alignment_error_rate(linked['silver_links'][: len(test)], test['gold_links']).aer:.1f}",
            f"{seconds:.0f}",
        ]

    print(hardware(), "\n")
    with tempfile.TemporaryDirectory() as os.environ["NMT_ALIGN_CACHE"]:  # time the work, not the cache
        print_table([f"{len(corpus)} pairs", "AER", "Seconds"], map(row, ["fast_align", "eflomal"]))
