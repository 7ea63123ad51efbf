"""Translate a sentence, and show which word drove each word of the translation."""

from transformers import pipeline

import hf_nmt_align  # noqa: F401 (registers the tasks)

explain = pipeline("word-contribution", model="google-t5/t5-small", src_lang="en", tgt_lang="fr")
result = explain("We do not know the answer.")

for j, (word, label) in enumerate(zip(result["target_words"], result["labels"], strict=True)):
    if label == "CFS":
        print(f"{word:12} CFS  {result['source_words'][result['best_source'][j]]}")
    elif label == "CFT" and result["best_history"][j] is not None:
        print(f"{word:12} CFT  {result['target_words'][result['best_history'][j]]}")
    else:
        print(f"{word:12} {label}")
