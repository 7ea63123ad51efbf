"""t5-small before and after `train finetune`, beside plain fine-tuning and a very short run. No gold is trained on."""

import json
from pathlib import Path

from common import T5_SMALL, aer, gold_set, parser, print_table, run_training
from transformers import pipeline

CORPORA = {"fr": "hansards", "ro": "mlqe"}
PLAIN = "--alignment_weight", 0, "--link_head", "false"


def first_lines(path: Path, count: int, folder: Path) -> Path:
    (folder / path.name).write_bytes(b"".join(path.read_bytes().splitlines(keepends=True)[:count]))
    return folder / path.name


def rows(data: Path, output: Path, language: str, overrides: list[str]) -> list[list[str]]:
    whole = [data / f"bitext/{CORPORA[language]}.{side}" for side in ("en", language)]
    few = [first_lines(path, 100, output) for path in whole]
    arms = {
        "Plain fine-tuning": ("-plain", whole, PLAIN),
        "`train finetune`": ("", whole, ()),
        "20 updates on 100 pairs": ("-short", few, ("--max_steps", 20)),
    }
    test, table = gold_set(data, f"en-{language}"), []
    for name, (suffix, (source, target), options) in arms.items():
        common = "finetune", "--model", T5_SMALL, "--src_lang", "en", "--tgt_lang", language
        arguments = [*common, "--train", source, "--train_target", target, *options, *overrides]
        run = run_training(output / f"{language}{suffix}", arguments)
        align, scores = pipeline("word-alignment", model=str(run)), json.loads((run / "results.json").read_text())
        loss, bleu = (
            f"{scores['before_' + key]:.{digits}f} to {scores[key]:.{digits}f}"
            for key, digits in (("eval_translation_loss", 3), ("eval_bleu", 1))
        )
        errors = (f"{aer(align, test, method=method).aer:.1f}" for method in (None, "attention"))
        table.append([name, *errors, loss, bleu])
    before = f"{aer(pipeline('word-alignment', model=T5_SMALL, src_lang='en', tgt_lang=language), test).aer:.1f}"
    return [["Before", before, before, "", ""], *table]


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.epilog = "Other options go to every run, such as --bf16 true."
    arguments.add_argument("--output", type=Path, default=Path("runs/finetune-benchmark"))
    options, overrides = arguments.parse_known_args()
    options.output.mkdir(parents=True, exist_ok=True)
    for language in CORPORA:
        header = [f"en-{language}", "AER, no flags", "AER, attention", "Dev translation loss", "Dev BLEU"]
        print_table(header, rows(options.data, options.output, language, overrides))
