"""A short guided fine-tune of t5-small on Hansards, and the guided heads' AER on en-fr before and after it."""

import subprocess
import sys
import tempfile

from common import T5_SMALL, aer, gold_set, parser, print_table
from evwa import ROOT
from transformers import pipeline

if __name__ == "__main__":
    arguments = parser(__doc__)
    options, overrides = arguments.parse_known_args()
    test = gold_set(options.data, "en-fr")
    with tempfile.TemporaryDirectory() as folder:
        text = ["--train", options.data / "bitext/hansards.en", "--train_target", options.data / "bitext/hansards.fr"]
        model = ["--model", T5_SMALL, "--src_lang", "en", "--tgt_lang", "fr", "--output_dir", folder]
        short = ["--max_steps", "80", "--max_batch_tokens", "400", "--learning_rate", "5e-4"]
        recipe = ROOT / "trainers/recipes/finetune.yaml"
        subprocess.run(
            [sys.executable, ROOT / "trainers/train.py", recipe, *text, *model, *short, *overrides], check=True
        )
        after = pipeline("word-alignment", model=folder)
        stored = after.model.config.word_alignment
        before = pipeline(
            "word-alignment", model=T5_SMALL, **{k: stored[k] for k in ("src_lang", "tgt_lang", "heads", "threshold")}
        )
        print_table(
            ["Guided heads, en-fr", "AER, two-way", "AER, MAP"],
            (
                [name, f"{aer(align, test).aer:.1f}", f"{aer(align, test, decoder='map').aer:.1f}"]
                for name, align in (("Before", before), ("After", after))
            ),
        )
