"""Silver links on EVWA: trained on the training and test text together, without gold, and scored on the test pairs."""

import datasets
from common import parser, print_table
from evwa import evwa_split

from hf_nmt_align import add_silver_links, alignment_error_rate

if __name__ == "__main__":
    data = parser(__doc__).parse_args().data
    test = evwa_split(data, "test")
    corpus = datasets.concatenate_datasets([test, evwa_split(data, "train")]).select_columns(["source", "target"])

    def row(aligner: str) -> list[str]:
        links = add_silver_links(corpus, aligner)["silver_links"][: len(test)]
        return [aligner, f"{alignment_error_rate(links, test['gold_links']).aer:.1f}"]

    print_table([f"{len(corpus)} pairs", "AER"], map(row, ["fast_align", "eflomal"]))
