"""Other aligners, run as their own documentation says. Install them with `pip install -e ".[benchmarks]"`."""

import contextlib
import io
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from hf_nmt_align.core.pharaoh import parse_pharaoh

MBERT = "google-bert/bert-base-multilingual-cased"

Links = list[tuple[int, int]]


class AwesomeAlign:
    """awesome-align with its defaults: multilingual BERT, layer 8, softmax extraction, 32 pairs a batch."""

    def __init__(self) -> None:
        from awesome_align import modeling
        from awesome_align.configuration_bert import BertConfig
        from awesome_align.tokenization_bert import BertTokenizer
        from huggingface_hub import hf_hub_download
        from transformers import AutoModel

        self.tokenizer = BertTokenizer(hf_hub_download(MBERT, "vocab.txt"), do_lower_case=False, max_len=512)
        modeling.PAD_ID = self.tokenizer.pad_token_id
        modeling.CLS_ID = self.tokenizer.cls_token_id
        modeling.SEP_ID = self.tokenizer.sep_token_id
        self.model = modeling.BertForMaskedLM(BertConfig.from_json_file(hf_hub_download(MBERT, "config.json")))
        # Its own loader wants a pickle, so hand it the same weights from the safetensors file.
        missing = self.model.bert.load_state_dict(
            AutoModel.from_pretrained(MBERT).state_dict(), strict=False
        ).missing_keys
        if missing:
            raise RuntimeError(f"awesome-align's weights were not all loaded: {missing}")

    def __call__(self, pairs: Iterable[Mapping[str, Any]]) -> list[Links]:
        from awesome_align.run_align import word_align

        with tempfile.TemporaryDirectory() as folder:
            text, output = Path(folder, "pairs.txt"), Path(folder, "links.txt")
            # It splits at any white space, so a word that is or holds some needs a stand-in to keep its index.
            sides = [
                [" ".join("_".join(word.split()) or "_" for word in pair[side]) for side in ("source", "target")]
                for pair in pairs
            ]
            text.write_text("".join(f"{source} ||| {target}\n" for source, target in sides), encoding="utf-8")
            arguments = SimpleNamespace(
                data_file=str(text),
                output_file=str(output),
                output_prob_file=None,
                output_word_file=None,
                device="cpu",
                num_workers=0,  # its default of 4 only adds start-up time on a small machine
                batch_size=32,
                align_layer=8,
                extraction="softmax",
                softmax_threshold=0.001,
            )
            with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
                word_align(arguments, self.model, self.tokenizer)
            return [sorted(parse_pharaoh(line).sure) for line in output.read_text().splitlines()]


class InseqOcclusion:
    def __init__(self, model: str, prefix: str) -> None:
        import inseq

        self.model = inseq.load_model(model, "occlusion", device="cpu")
        self.prefix = prefix

    def __call__(self, pairs: Iterable[Mapping[str, Any]]) -> list[Any]:
        return [
            self.model.attribute(
                f"{self.prefix} {' '.join(pair['source'])}", " ".join(pair["target"]), show_progress=False
            )
            for pair in pairs
        ]


class SimAlign:
    """SimAlign on multilingual BERT's subwords, with its argmax matching."""

    def __init__(self) -> None:
        from simalign import SentenceAligner

        self.aligner = SentenceAligner(model=MBERT, token_type="bpe", matching_methods="a")

    def __call__(self, pairs: Iterable[Mapping[str, Any]]) -> list[Links]:
        return [self.aligner.get_word_aligns(pair["source"], pair["target"])["inter"] for pair in pairs]
