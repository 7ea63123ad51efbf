"""Trains on tokenised rows without links, as a dataset and as a stream. test_priors.py launches this."""

import json
import os
import sys
from pathlib import Path
from unittest.mock import patch

import datasets
import transformers as hf

from hf_nmt_align import Aligner, AlignmentTrainer

from .. import tiny
from .helpers import ONE_STEP, QUIET, tokenised

# The stream's last update has one row, so the second process has none.
CASES = {"dataset": 8, "stream": 5}


def train(case, model, encoder, output, processes):
    model, tokenizer = tiny.load(model)
    rows = datasets.Dataset.from_list(tokenised("marian", tokenizer, keep_text=False)[: CASES[case]])
    options = QUIET | ONE_STEP | {"max_steps": 2, "learning_rate": 0.1, "train_sampling_strategy": "sequential"}
    args = hf.Seq2SeqTrainingArguments(str(output), per_device_train_batch_size=4 // processes, **options)
    assert args.world_size == processes
    rows = rows.to_iterable_dataset() if case == "stream" else rows
    trainer = AlignmentTrainer(model, args, hf.DataCollatorForSeq2Seq(tokenizer, model), rows, silver_aligner=encoder)
    trainer.train()
    return trainer


if __name__ == "__main__":
    model, encoder, folder = sys.argv[1:]
    for case in CASES:
        os.environ["NMT_ALIGN_CACHE"] = f"{folder}/cache-{case}"
        with (
            patch.object(Aligner, "align_window", autospec=True, side_effect=Aligner.align_window) as align,
            patch.object(Aligner, "align_quietly", autospec=True, side_effect=Aligner.align_quietly) as quietly,
        ):
            train(case, model, encoder, Path(folder, case), processes=2).save_model()
        aligned = [pair.source.text for call in align.call_args_list for pair in call.args[1]]
        scored = sum("translator" in call.args[0].model.backbones for call in quietly.call_args_list)
        Path(folder, f"{case}-{os.environ['RANK']}.json").write_text(json.dumps({"aligned": aligned, "scored": scored}))
