"""Options that several commands share, each described once."""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, fields, is_dataclass, replace
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from ..corpus.columns import Columns
from ..corpus.corpus import INPUT_FORMATS, Corpus
from ..errors import AlignmentError, MissingLanguagesError
from ..links.decode import DECODERS
from ..links.symmetrize import HEURISTICS
from ..models.loading import loading
from ..sentences import Item
from ..settings import DEFAULT_MODEL, METHODS, AlignmentSettings
from .processes import Processes

Output = Annotated[Path | None, Option("-o", "--output", help="Write here, not to standard output.")]
Restart = Annotated[bool, Option("--restart", help="Do not resume an unfinished -o file: start again.")]
OutputFolder = Annotated[Path, Option("-o", "--output", help="The folder to write.")]
Encoding = Annotated[str, Option(help="The encoding of the input files.")]
SourceLanguage = Annotated[str | None, Option(help="The source language, as an ISO code.")]
TargetLanguage = Annotated[str | None, Option(help="The target language, as an ISO code.")]
Strict = Annotated[bool, Option("--strict", help="Fail on a bad pair, instead of warning.")]
Translate = Annotated[bool, Option("--translate", help="INPUT holds only sources: translate them first.")]
Margin = Annotated[float | None, Option(help="How far one relevance must lead for a CFS or CFT label. [default: 0]")]
Device = Annotated[str | None, Option(help="Such as cpu or cuda:1. [default: a GPU if there is one]")]
Prefix = Annotated[str | None, Option(help="The task prefix. [default: chosen by the languages]")]
MaxTokens = Annotated[int | None, Option(min=1, help="Tokens a batch. [default: 2048; 16384 on a GPU]")]
Gold = Annotated[str | None, Option(help="Gold links for INPUT. A links column in INPUT works too.")]
GoldBase = Annotated[
    int | None, Option(min=0, max=1, help="The index of the first word in the gold links. [default: 0]")
]


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Let a command take a dataclass of options as one parameter, while typer sees its fields one by one."""
    parameters = inspect.signature(command).parameters.values()
    groups: dict[str, Any] = {p.name: p.annotation for p in parameters if is_dataclass(p.annotation)}

    @wraps(command)
    def flat(**values: Any) -> None:
        built = {name: group(**{f.name: values.pop(f.name) for f in fields(group)}) for name, group in groups.items()}
        command(**built, **values)

    expanded = [
        member.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for p in parameters
        for member in (inspect.signature(p.annotation).parameters.values() if p.name in groups else [p])
    ]
    flat.__signature__ = inspect.Signature(expanded)  # type: ignore[attr-defined]
    flat.__annotations__ = {p.name: p.annotation for p in expanded}
    return flat


@dataclass
class InputOptions:
    input: Annotated[
        str, Argument(metavar="INPUT", help="`source ||| target` lines, a table, a dataset, or - for standard input.")
    ]
    target: Annotated[str | None, Argument(metavar="[TARGET]", help="The targets, if INPUT holds only sources.")] = None
    src_lang: SourceLanguage = None
    tgt_lang: TargetLanguage = None
    raw: Annotated[bool, Option("--raw", help="Split words by the Unicode rules, not only at spaces.")] = False
    strict: Strict = False
    encoding: Encoding = "utf-8"
    input_format: Annotated[str | None, Option(help=f"{', '.join(INPUT_FORMATS)}. [default: by the file]")] = None
    source_column: Annotated[str | None, Option(help="The source column's name, or its number from 1.")] = None
    target_column: Annotated[str | None, Option(help="The target column's name, or its number from 1.")] = None
    split: Annotated[str | None, Option(help="Read INPUT as a dataset, and take this split.")] = None
    dataset_config: Annotated[str | None, Option(help="The dataset's configuration, such as de-en.")] = None

    def corpus(self, **options: Any) -> Corpus:
        return Corpus(
            self.input,
            self.target,
            columns=Columns(self.source_column, self.target_column, self.src_lang, self.tgt_lang),
            raw=self.raw,
            input_format=self.input_format,
            encoding=self.encoding,
            dataset_config=self.dataset_config,
            split=self.split,
            **options,
        )


@dataclass
class ModelOptions:
    model: Annotated[str | None, Option(help="A model's name on the Hub, or its folder. [default: LaBSE]")] = None
    device: Device = None
    prefix: Prefix = None
    translator: Annotated[str | None, Option(help="Where a fitted head's translation model is, if it moved.")] = None
    encoder: Annotated[str | None, Option(help="An encoder to use beside a translation model, or a head's own.")] = None
    max_tokens: MaxTokens = None

    def load(self, task: str, text: InputOptions, **options: Any) -> Any:
        method = options.get("method") or ("auto" if task == "word-alignment" else "prediction-difference")
        if self.model is None and method not in ("auto", "similarity", "learned"):
            raise AlignmentError("This needs a translation model. Name one with --model, such as google-t5/t5-small.")
        name = self.model or DEFAULT_MODEL
        import torch
        import transformers

        from ..pipelines import PIPELINES

        transformers.logging.disable_progress_bar()
        transformers.logging.set_verbosity_error()
        device = Processes.launched().own_device() if self.device in (None, "cuda") else None
        device = device or self.device
        try:
            if device:
                torch.empty(0, device=device)
        except (RuntimeError, AssertionError, ImportError) as error:
            raise AlignmentError(f"Cannot use --device {device}: {str(error).splitlines()[0]}") from error
        options |= {
            "src_lang": text.src_lang,
            "tgt_lang": text.tgt_lang,
            "prefix": self.prefix,
            "translator": self.translator,
            "encoder": self.encoder,
        }
        with loading(name):
            return PIPELINES[task]._load(name, device=device, max_tokens=self.max_tokens, **options)


@dataclass
class OcclusionOptions:
    occlusion: Annotated[str | None, Option(help="prediction-difference: remove each piece (default) or word.")] = None
    log_probs: Annotated[bool | None, Option(help="prediction-difference: compare log-probabilities.")] = None
    samples: Annotated[int | None, Option(help="prediction-difference: random replacements for each piece.")] = None
    seed: Annotated[int | None, Option(help="prediction-difference: the seed of --samples.")] = None
    corpus: Annotated[str | None, Option(help="The text that --samples and pmi count words in. [default: INPUT]")] = (
        None
    )

    def __post_init__(self) -> None:
        AlignmentSettings(**self._settings())  # a bad value fails before any file is read

    def _settings(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if name != "corpus" and value is not None}

    def for_pipeline(self, text: InputOptions, corpus: Iterable[Item]) -> dict[str, Any]:
        """`corpus` is the command's input. Another one is read with the same encoding and word splitting."""
        if self.corpus:
            other = replace(text, input=self.corpus, target=None, input_format=None, split=None, dataset_config=None)
            corpus = other.corpus(need_target=False)
        return self._settings() | {"corpus": corpus}


@dataclass
class MethodOptions(OcclusionOptions):
    method: Annotated[str | None, Option(help=f"auto, {', '.join(METHODS)}. [default: auto]")] = None
    decoder: Annotated[str | None, Option(help=f"{', '.join(DECODERS)}. [default: the method's own]")] = None
    threshold: Annotated[float | None, Option(help="The lowest score of a link.")] = None
    heads: Annotated[str | None, Option(help="attention: layer:head:shift triples, such as 0:3:1,4:1:0.")] = None
    full_context: Annotated[bool | None, Option(help="attention: let the decoder see the whole target.")] = None
    layer: Annotated[int | None, Option(help="similarity: the encoder layer, where 0 is the embeddings.")] = None
    over_links: Annotated[bool | None, Option(help="pmi: count the corpus's links, not all word pairs.")] = None
    unlink_cft: Annotated[bool | None, Option(help="Leave words that the target's history drove unlinked.")] = None
    margin: Margin = None
    symmetrize: Annotated[str | None, Option(help=f"Combine both directions: {', '.join(HEURISTICS)}, none.")] = None
    reverse_model: Annotated[str | None, Option(help="The model for the other direction.")] = None

    def load_aligner(
        self, model: ModelOptions, text: InputOptions, corpus: Iterable[Item], task: str = "word-alignment"
    ) -> Any:
        options = self.for_pipeline(text, corpus)
        if self.method == "pmi" and model.model is None:
            from ..pipelines.model_free import model_free_aligner

            return model_free_aligner(src_lang=text.src_lang, tgt_lang=text.tgt_lang, **options)
        return model.load(task, text, **options)._aligner


def check_then_load(corpus: Corpus, strict: bool, load: Callable[[], Any]) -> tuple[int, Any]:
    """The number of pairs, and what `load` gives. A faulty file is refused before a model loads, where that can be."""
    try:
        total = corpus.check(strict)
    except MissingLanguagesError:  # the model may know them
        pipe = load()
        corpus.columns = replace(corpus.columns, src_lang=pipe.src_lang, tgt_lang=pipe.tgt_lang)
        return corpus.check(strict), pipe
    return total, load()
