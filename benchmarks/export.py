"""An export beside the model that it was made from: speed, output and AER, also after guided fine-tuning."""

import json
from functools import partial
from pathlib import Path

import transformers
from common import T5_SMALL, aer, gold_set, hardware, parser, print_table, run_training, timed

from hf_nmt_align import Aligner

BATCH = 32
ONE_LAYER = "--alignment_layer", 0, "--alignment_heads", 1, 3  # the heads that the untuned export takes


def by_generate(sources: list[str]) -> tuple[list[str], float]:
    """Translate with transformers alone, in batches of like length."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(T5_SMALL)
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(T5_SMALL)

    def translate() -> list[str]:
        prompts = sorted((f"translate English to French: {source}" for source in sources), key=len)
        batches = (prompts[start : start + BATCH] for start in range(0, len(prompts), BATCH))
        inputs = (tokenizer(batch, padding=True, return_tensors="pt") for batch in batches)
        return [text for one in inputs for text in tokenizer.batch_decode(model.generate(**one, max_new_tokens=200))]

    return timed(translate)


def compare_speed(data: Path, folder: Path) -> None:
    sources = [json.loads(line)["source"] for line in (data / "terms/en-de.dev.jsonl").read_text().splitlines()]
    load = partial(transformers.pipeline, "aligned-translation", src_lang="en", tgt_lang="fr", device="cpu")
    systems = {
        "`translate`, t5-small": load(model=T5_SMALL),
        "`translate`, its export": load(model=str(folder)),
        "The same in int8": load(model=str(folder), precision="int8"),
    }
    rows: list[list[object]] = [["`generate` alone, with no links", f"{by_generate(sources)[1]:.1f}", ""]]
    first: list[str] = []
    for name, translate in systems.items():
        translate("A first sentence.")
        results, seconds = timed(partial(translate, sources))
        targets = [result["target"] for result in results]
        first = first or targets
        rows.append([name, f"{seconds:.1f}", sum(map(str.__eq__, first, targets))])
    print_table([f"{len(sources)} sentences", "Seconds", "Same output"], rows)


def errors(data: Path, model: str, folder: Path) -> list[str]:
    Aligner.load(model, src_lang="en", tgt_lang="fr").export(folder)
    aligners = (transformers.pipeline("word-alignment", model=name, tgt_lang="fr") for name in (model, str(folder)))
    return [f"{aer(align, gold_set(data, 'en-fr')).aer:.1f}" for align in aligners]


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.epilog = "Other options go to the training run, such as --bf16 true."
    arguments.add_argument("--output", type=Path, default=Path("runs/export-benchmark"))
    chosen, overrides = arguments.parse_known_args()
    print(hardware(), "\n")
    untuned = errors(chosen.data, T5_SMALL, chosen.output / "untuned")
    compare_speed(chosen.data, chosen.output / "untuned")

    recipe = "finetune", "--model", T5_SMALL, "--src_lang", "en", "--tgt_lang", "fr", "--link_head", "false"
    corpus = "--train", chosen.data / "bitext/hansards.en", "--train_target", chosen.data / "bitext/hansards.fr"
    run = run_training(chosen.output / "guided", [*recipe, *corpus, *ONE_LAYER, *overrides])
    guided = errors(chosen.data, str(run), chosen.output / "guided-export")
    print_table(["AER on en-fr", "The model", "Its export"], [["Untuned", *untuned], ["Guided in layer 0", *guided]])
