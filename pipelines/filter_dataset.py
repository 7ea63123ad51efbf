"""Drop the rows of a dataset whose two sides do not translate each other."""

from datasets import Dataset
from transformers import pipeline

from hf_nmt_align import filter_pairs

pairs = Dataset.from_list(
    [
        {"source": "The shop is shut today.", "target": "Der Laden ist heute zu."},
        {"source": "Please call us tomorrow.", "target": "Alle Rechte vorbehalten."},
    ]
)
judged = filter_pairs(pairs, align=pipeline("word-alignment"))
clean = judged.filter(lambda row: row["keep"])
print(clean.to_dict()["target"])
