"""Translating tagged segments: whether the tags survive, and what they cost the text."""

import json
from collections import Counter

import sacrebleu
from common import T5_SMALL, parser, print_table
from projection import parse
from transformers import pipeline

if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--model", default=T5_SMALL)
    chosen = arguments.parse_args()
    english, german = (json.loads((chosen.data / f"markup/ende_{side}_dev.json").read_text()) for side in ("en", "de"))
    keys = [key for key, source in english["text"].items() if "<" in source]
    sources = [english["text"][key] for key in keys]
    references = [[parse(german["text"][key])[0] for key in keys]]
    translate = pipeline("aligned-translation", model=chosen.model, src_lang="en", tgt_lang="de")

    tagged = translate(sources, kind="markup")
    parsed = [parse(result["target"]) for result in tagged]  # which raises if one is not well formed
    whole = sum(nesting == parse(source)[2] for source, (_, _, nesting) in zip(sources, parsed, strict=True))
    texts = {
        "Without the tags": [result["target"] for result in translate([parse(source)[0] for source in sources])],
        "With them": [text for text, _, _ in parsed],
    }
    scores = sacrebleu.corpus_chrf, sacrebleu.corpus_bleu
    rows = ([name, *(f"{score(own, references).score:.2f}" for score in scores)] for name, own in texts.items())
    print_table(["", "chrF", "BLEU"], rows)
    elements = [text[start:end] for text, own, _ in parsed for _, start, end in own]
    print(f"{whole} of {len(sources)} segments have their source's tags, nested as there.")
    print(f"{sum(not text.strip() for text in elements)} of {len(elements)} elements are empty.")
    print(Counter(warning.partition(":")[0] for result in tagged for warning in result["warnings"]))
