"""
Fine-tune a translation model, with word links guiding its attention.

This is an ordinary `Seq2SeqTrainer` script, in the style of transformers' translation example. Only the trainer's class
differs. To change how the model is guided, parse `AlignmentTrainingArguments` in place of `Seq2SeqTrainingArguments`.

    accelerate launch trainers/run_translation.py --model_name_or_path google-t5/t5-small \
        --train_file examples/en-fr.jsonl --source_lang en --target_lang fr \
        --source_prefix "translate English to French: " --output_dir runs/translation
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import sacrebleu
from datasets import DatasetDict, IterableDatasetDict, load_dataset
from transformers import (
    AutoModelForSeq2SeqLM,
    AutoTokenizer,
    BatchEncoding,
    DataCollatorForSeq2Seq,
    EvalPrediction,
    HfArgumentParser,
    PreTrainedTokenizerBase,
    Seq2SeqTrainingArguments,
    set_seed,
)

from hf_nmt_align import AlignmentTrainer


@dataclass
class ScriptArguments:
    """The model and the data. Each row is like `{"translation": {"en": "...", "fr": "..."}}`."""

    model_name_or_path: str = field(metadata={"help": "The checkpoint to fine-tune."})
    source_lang: str = field(metadata={"help": "The source language, as the model spells it: en, en_XX or eng_Latn."})
    target_lang: str = field(metadata={"help": "The target language, likewise."})
    dataset_name: str | None = field(default=None, metadata={"help": "A dataset on the Hub, such as wmt/wmt16."})
    dataset_config_name: str | None = field(default=None, metadata={"help": "Its configuration, such as ro-en."})
    train_file: str | None = field(default=None, metadata={"help": "Or a file of JSON lines to train on."})
    validation_file: str | None = field(default=None, metadata={"help": "And one to evaluate on."})
    source_key: str | None = field(default=None, metadata={"help": "The source's key in a row. Default: its language."})
    target_key: str | None = field(default=None, metadata={"help": "The target's key in a row. Default: its language."})
    streaming: bool = field(default=False, metadata={"help": "Read the data as it is needed. Give --max_steps too."})
    source_prefix: str = field(default="", metadata={"help": "What goes before each source, such as T5's task."})
    max_length: int = field(default=256, metadata={"help": "Truncate each side to this many tokens."})

    def __post_init__(self) -> None:
        if (self.dataset_name is None) == (self.train_file is None):
            raise ValueError("Give either --dataset_name or --train_file.")
        self.source_key = self.source_key or self.source_lang.split("_")[0]
        self.target_key = self.target_key or self.target_lang.split("_")[0]


def load_splits(script: ScriptArguments) -> DatasetDict | IterableDatasetDict:
    if script.dataset_name:
        return load_dataset(script.dataset_name, script.dataset_config_name, streaming=script.streaming)
    files = {"train": script.train_file, "validation": script.validation_file}
    files = {split: path for split, path in files.items() if path}
    return load_dataset("json", data_files=files, streaming=script.streaming)


def bleu_of(tokenizer: PreTrainedTokenizerBase) -> Callable[[EvalPrediction], dict[str, float]]:
    def decode(ids: np.ndarray) -> list[str]:
        return tokenizer.batch_decode(np.where(ids == -100, tokenizer.pad_token_id, ids), skip_special_tokens=True)

    def compute_metrics(evaluated: EvalPrediction) -> dict[str, float]:
        bleu = sacrebleu.corpus_bleu(decode(evaluated.predictions), [decode(evaluated.label_ids)])
        return {"bleu": bleu.score, "brevity_penalty": bleu.bp}

    return compute_metrics


def main() -> None:
    script, args = HfArgumentParser((ScriptArguments, Seq2SeqTrainingArguments)).parse_args_into_dataclasses()
    args.generation_max_length = args.generation_max_length or script.max_length
    set_seed(args.seed)

    tokenizer = AutoTokenizer.from_pretrained(script.model_name_or_path)
    model = AutoModelForSeq2SeqLM.from_pretrained(script.model_name_or_path)
    if hasattr(tokenizer, "src_lang"):  # mBART, M2M100 and NLLB mark each side with its language
        tokenizer.src_lang, tokenizer.tgt_lang = script.source_lang, script.target_lang
        first, *_, last = tokenizer(text_target="a")["input_ids"]
        if last == tokenizer.eos_token_id:
            model.generation_config.forced_bos_token_id = first
        else:  # mBART-25 has the code last, and starts its decoder from it
            model.generation_config.decoder_start_token_id = last

    def tokenize(rows: dict[str, list[dict[str, str]]]) -> BatchEncoding:
        sources = [script.source_prefix + texts[script.source_key] for texts in rows["translation"]]
        targets = [texts[script.target_key] for texts in rows["translation"]]
        return tokenizer(sources, text_target=targets, max_length=script.max_length, truncation=True)

    with args.main_process_first(desc="tokenising"):
        splits = load_splits(script).map(tokenize, batched=True, remove_columns=["translation"])

    trainer = AlignmentTrainer(
        model=model,
        args=args,
        train_dataset=splits["train"],
        eval_dataset=splits.get("validation"),
        processing_class=tokenizer,
        data_collator=DataCollatorForSeq2Seq(tokenizer, model),
        compute_metrics=bleu_of(tokenizer) if args.predict_with_generate else None,
    )
    result = trainer.train(resume_from_checkpoint=args.resume_from_checkpoint)
    trainer.log_metrics("train", result.metrics)
    if "validation" in splits:
        metrics = trainer.evaluate()
        trainer.log_metrics("eval", metrics)
        trainer.save_metrics("eval", metrics)
    trainer.save_model()  # with --push_to_hub, this pushes too


if __name__ == "__main__":
    main()
