"""Print the commonest entries of a dictionary that is counted from a small corpus."""

from pathlib import Path

from transformers import pipeline

from hf_nmt_align import build_lexicon, load_corpus

corpus = load_corpus(Path(__file__).parent.parent / "examples/en-fr.txt")
for entry in build_lexicon(corpus, align=pipeline("word-alignment"), lowercase=True)[:30]:
    print(f"{entry['source']} = {entry['target']} ({entry['count']}, p = {entry['p_target_given_source']:.2f})")
