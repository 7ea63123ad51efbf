"""Turn an English NER dataset and its translation into a German NER dataset."""

from datasets import ClassLabel, Dataset, List
from transformers import pipeline

from hf_nmt_align import project_bio

tags = List(ClassLabel(names=["O", "B-PER", "I-PER", "B-LOC", "I-LOC"]))
english = Dataset.from_dict(
    {
        "tokens": [["Marie", "Curie", "was", "born", "in", "Warsaw", "."]],
        "ner_tags": [[1, 2, 0, 0, 0, 3, 0]],
        "target": [["In", "Warschau", "wurde", "Marie", "Curie", "geboren", "."]],
    }
).cast_column("ner_tags", tags)

german = project_bio(english, align=pipeline("word-alignment"))
# A sentence that lost a span would teach that its entity is none, so leave it out.
german = german.filter(lambda row: not row["unplaced"])
print(list(zip(german[0]["tokens"], tags.feature.int2str(german[0]["ner_tags"]), strict=True)))
