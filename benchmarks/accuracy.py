"""AER of t5-small with no gold, with its default settings and after calibration on unlabelled text."""

from common import T5_SMALL, aer, gold_set, parser, print_table
from transformers import pipeline

from hf_nmt_align import load_corpus

BITEXT = {"fr": "hansards", "ro": "mlqe"}

if __name__ == "__main__":
    data = parser(__doc__).parse_args().data
    rows: dict[str, list[str]] = {"Default": [], "Calibrated on 200 unlabelled pairs": []}
    for language, name in BITEXT.items():
        align = pipeline("word-alignment", model=T5_SMALL, src_lang="en", tgt_lang=language)
        test = gold_set(data, f"en-{language}")
        for set_up, cells in rows.items():
            if set_up != "Default":
                align.calibrate(load_corpus(data / f"bitext/{name}.en", data / f"bitext/{name}.{language}"))
            score = aer(align, test)
            cells.append("{:.1f} ({:.1f} to {:.1f})".format(score.aer, *score.interval))
    print_table(["t5-small", "en-fr", "en-ro"], ([set_up, *cells] for set_up, cells in rows.items()))
