"""AER of a small chat model on en-fr: by its attention, and with a link head fitted on text alone."""

from common import aer, gold_set, parser, print_table
from transformers import pipeline

from hf_nmt_align import load_corpus

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TEXT_PAIRS = 500

if __name__ == "__main__":
    data = parser(__doc__).parse_args().data
    align, test = pipeline("word-alignment", model=MODEL, src_lang="en", tgt_lang="fr"), gold_set(data, "en-fr")
    rows = [["attention, with the probe's heads", f"{aer(align, test).aer:.1f}"]]
    in_test = {"".join(words).lower() for words in test["source"]}
    text = load_corpus(data / "bitext/hansards.en", data / "bitext/hansards.fr")
    text = text.filter(lambda row: "".join(row["source"]).lower() not in in_test and len(row["source"]) <= 30)
    align.fit(text.shuffle(seed=0).select(range(TEXT_PAIRS)))
    rows.append([f"learned, on the default's links for {TEXT_PAIRS} pairs", f"{aer(align, test).aer:.1f}"])
    print_table([MODEL, "AER"], rows)
