"""Give translations the inline tags of their sources."""

from transformers import pipeline

from hf_nmt_align import project_markup

segments = [
    ("We <b>like</b> <i>swimming</i>", "Wir schwimmen gern"),
    ('Hello {name}, open <a href="/help">the help page</a>.', "Hallo {name}, öffnen Sie die Hilfeseite."),
]
for result in project_markup(segments, align=pipeline("word-alignment")):
    print(result["target"], *(f"(check {tag})" for tag in result["unanchored"]))
