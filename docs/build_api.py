"""Write docs/api.md, which git ignores, from the public docstrings: `./in-venv python docs/build_api.py`"""

import inspect
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import griffe

import hf_nmt_align

PAGE = Path(__file__).with_name("api.md")

#: The public interface, by topic. A method that is not listed here is internal.
TOPICS = {
    "Aligning": """Aligner Aligner.load Aligner.align Aligner.with_options Aligner.save Aligner.push_to_hub
        Alignment Alignment.to_dict align_file""",
    "The pipelines": """WordAlignmentPipeline WordAlignmentPipeline.__call__ WordAlignmentPipeline.fit
        WordAlignmentPipeline.calibrate WordAlignmentPipeline.save_pretrained WordAlignmentPipeline.push_to_hub
        WordContributionPipeline TranslationCheckPipeline""",
    "Translating": "AlignedTranslationPipeline AlignedTranslationPipeline.__call__ translate_file Aligner.export",
    "Checking translations, and pairing sentences": "check_file pair_sentences pair_files",
    "Reading corpora": "Corpus load_corpus",
    "Scoring, combining and drawing links": "alignment_error_rate score_files symmetrize_files draw_pairs",
    "Putting links to work": """project_markup project_bio project_spans project_squad project_file build_lexicon
        filter_pairs filter_file""",
    "Training": """run_recipe add_silver_links AlignmentTrainer AlignmentTrainer.plot_losses
        AlignmentTrainer.push_to_hub AlignmentTrainingArguments DataCollatorForAlignment alignment_loss""",
    "The study": "run_study",
    "Errors": "AlignmentError BadPairError",
}

INTRODUCTION = """# API reference

Every name on this page is imported from `hf_nmt_align`, and keeps working in later releases. Sub-modules are internal.
One more name, `AER_METRIC`, is [the argument for `evaluate.load`](align.md#score-against-gold-links).

The examples run in a clone of the repository, after these imports:

```python
from pathlib import Path
from transformers import pipeline
from hf_nmt_align import *
```

<!-- docs/build_api.py writes this page from the docstrings. Edit those, and run it again. -->"""


def find(name: str) -> Any:
    found = hf_nmt_align
    for part in name.split("."):
        found = getattr(found, part)
    return found


def sections(name: str) -> list[Any]:
    return griffe.Docstring(inspect.getdoc(find(name)) or "").parse(
        "google", warnings=False, returns_multiple_items=False, returns_named_value=False
    )


def arguments(name: str) -> list[inspect.Parameter]:
    """Return the arguments that a user gives."""
    # The package makes the first two, and the others inherit their arguments.
    if name in ("Aligner", "Alignment", "AlignmentTrainingArguments", "AlignmentError"):
        return []
    found = inspect.signature(find(name)).parameters.values()
    return [one.replace(annotation=one.empty) for one in found if one.name != "self"]


def entry(name: str) -> Iterator[str]:
    yield f"### `{name}`"
    if parameters := arguments(name):
        signature = textwrap.fill(f"{name}{inspect.Signature(parameters)}", 116, subsequent_indent="    ")
        yield f"```text\n{signature}\n```"
    for section in sections(name):
        match section.kind.value:
            case "text":
                yield section.value
            case "parameters" | "attributes":
                rows = (f"| `{row.name}` | {' '.join(row.description.split())} |" for row in section.value)
                heading = "Argument" if section.kind.value == "parameters" else "Attribute"
                yield "\n".join([f"| {heading} | Meaning |", "|---|---|", *rows])
            case "returns":
                (result,) = section.value  # griffe takes any text before a colon for a type
                yield "**Returns:** " + ": ".join(filter(None, [result.annotation, result.description]))
            case _:
                yield f"```pycon\n{section.value.contents}\n```"


def page() -> str:
    contents = (
        f"| {topic} | {', '.join(f'[`{name}`](#{name.lower()})' for name in names.split() if '.' not in name)} |"
        for topic, names in TOPICS.items()
    )
    parts = [INTRODUCTION, "\n".join(["| Topic | Names |", "|---|---|", *contents])]
    for topic, names in TOPICS.items():
        parts += [f"## {topic}", *(part for name in names.split() for part in entry(name))]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
