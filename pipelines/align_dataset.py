"""Add word links to a dataset, and score them against its gold links."""

from pathlib import Path

from transformers import pipeline

from hf_nmt_align import alignment_error_rate, load_corpus

EXAMPLES = Path(__file__).parent.parent / "examples"

corpus = load_corpus(EXAMPLES / "en-fr.txt", gold_links=EXAMPLES / "en-fr.links")
align = pipeline("word-alignment", model="google-t5/t5-small", src_lang="en", tgt_lang="fr")
corpus = corpus.add_column("links", [result["links"] for result in align(corpus)])

first = corpus[0]
print([(first["source"][i], first["target"][j]) for i, j in first["links"]])
print(alignment_error_rate(corpus["links"], corpus["gold_links"], corpus["possible_links"]))
