"""The groups of flags that commands share. Each is a section of `--help`, and is described once, here."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Annotated, Any, ClassVar, TypeVar

from typer import Argument, Option

from ..aligner import Aligner
from ..core.decode import DECODERS
from ..core.method_table import EXPLAINING_METHOD, METHODS, needs_model
from ..core.settings import SETTING_NAMES, AlignmentSettings
from ..core.symmetrize import HEURISTICS
from ..io.corpora import corpus_of, holds_both_sides, parts_of
from ..io.corpus import Corpus
from ..io.output import replaceable_file
from ..io.table import FORMATS
from ..models.loading import PRECISIONS
from .signature import among, given, refuse_unused

T = TypeVar("T")

Output = Annotated[Path | None, Option("-o", "--output", help="Write to this file. Its ending chooses the format.")]
OutputFolder = Annotated[Path, Option("-o", "--output", help="The folder to write.")]
Strict = Annotated[bool, "Stop at a bad pair, instead of warning and going on."]
Encoding = Annotated[str, "The encoding of the input files."]
SourceLanguage = Annotated[str | None, "The source language, as an ISO code such as en."]
TargetLanguage = Annotated[str | None, "The target language, as an ISO code such as fr."]
WholeFiles = Annotated[bool, "Take each of the two files as one document, in a format that `sentences` reads."]
Device = Annotated[str | None, "Where to run, such as cpu or cuda:1. [default: a GPU if there is one]"]
Prefix = Annotated[str | None, "The task prefix, >>tag<< or prompt. [default: chosen by the languages]"]
MaxTokens = Annotated[int | None, Option(min=1, help="The tokens in a batch. [default: 2048; more on a GPU]")]
GoldBase = Annotated[int | None, Option(min=0, max=1, help="1 if the gold links count words from 1. [default: 0]")]

_RAW_HELP = (
    "Split words by the Unicode rules, or only at spaces. [default: at spaces wherever you count the words, as in "
    "Pharaoh lines and beside links]"
)
_FILES_HELP = "Files of pairs, folders of XLIFF, TMX and PO files, or a file of sources and one of their targets."
_CRITERION_HELP = (
    "What makes a word CFS. source-gain: the source as a whole makes it much more likely. relevance (the paper's): "
    "some source word matters more to it than any earlier target word does. [default: source-gain, with relevances too]"
)


@dataclass
class RunOptions:
    section: ClassVar = "Output"

    output: Output = None
    strict: Strict = False
    restart: Annotated[bool, "Do not resume an unfinished -o file, but start again."] = False

    def __post_init__(self) -> None:
        if self.restart and not replaceable_file(self.output):
            refuse_unused(["restart"], "only a run with -o FILE is resumed")


class Input:
    """A group whose fields are arguments of `Corpus`."""

    section: ClassVar = "Input"

    def corpus(self, **options: Any) -> Corpus:
        return Corpus(**vars(self), **options)


@dataclass(kw_only=True)
class _Reading(Input):
    src_lang: SourceLanguage = None
    tgt_lang: TargetLanguage = None
    raw: Annotated[bool | None, _RAW_HELP] = None
    encoding: Encoding = "utf-8"
    input_format: Annotated[str | None, f"{', '.join(FORMATS)} or dataset. [default: guessed]"] = None
    source_column: Annotated[str | None, "The source column's name, or its number from 1."] = None
    target_column: Annotated[str | None, "The target column's name, or its number from 1."] = None
    header: Annotated[bool | None, "Whether a table's first row is a header. [default: guessed]"] = None
    split: Annotated[str | None, "Read INPUT as a dataset, and take this split."] = None
    dataset_config: Annotated[str | None, "The dataset's configuration, such as de-en."] = None
    whole_files: WholeFiles = False

    def _refuse_unused_by(self, corpus: Corpus, has_other_files: bool) -> None:
        names = given(self)
        columns = among(names, "source_column", "target_column", "header")
        if corpus.target:
            refuse_unused(
                columns + among(names, "input_format", "split", "dataset_config"), "two files are read line by line"
            )
        if columns and corpus.format and not FORMATS[corpus.format].has_columns:
            refuse_unused(columns, f"{corpus.name} is read as {FORMATS[corpus.format].holds}, with no columns")
        if self.header is not None and corpus.format not in ("tsv", "csv"):
            refuse_unused(["header"], "only TSV and CSV have a header")
        if among(names, "encoding") and (not corpus.files or corpus.format == "parquet") and not has_other_files:
            refuse_unused(["encoding"], f"{corpus.name} has its own")
        if self.raw is False and (self.whole_files or corpus.bilingual):
            refuse_unused(["no_raw"], f"{corpus.name} can only be raw text")


@dataclass
class Pairs(_Reading):
    data: Annotated[
        str, Argument(metavar="INPUT", help="`source ||| target` lines, a table, a dataset, or - for stdin.")
    ]
    target: Annotated[str | None, Argument(metavar="[TARGET]", help="The targets, if INPUT holds only sources.")] = None

    def corpus(self, **options: Any) -> Corpus:
        corpus = super().corpus(**options)
        self._refuse_unused_by(corpus, has_other_files=any(options.values()))
        return corpus


@dataclass
class Files(_Reading):
    files: Annotated[list[str], Argument(metavar="FILE...", help=_FILES_HELP)]

    def corpus(self, **options: Any) -> Corpus:
        options |= {name: value for name, value in vars(self).items() if name != "files"}
        are_sides = len(self.files) == 2 and (
            self.whole_files
            or not (self.input_format or any(holds_both_sides(name, self.encoding) for name in self.files))
        )
        corpus = Corpus(*self.files, **options) if are_sides else corpus_of(self.files, **options)
        if len(parts_of(corpus)) == 1:
            self._refuse_unused_by(parts_of(corpus)[0], has_other_files=False)
        return corpus


@dataclass
class Documents(Input):
    data: Annotated[
        str, Argument(metavar="SOURCE", help="Plain text, HTML, DOCX, Markdown, SRT or WebVTT, or a folder.")
    ]
    target: Annotated[str, Argument(metavar="TARGET", help="Its translation, or a folder with the same file names.")]
    src_lang: SourceLanguage = None
    tgt_lang: TargetLanguage = None
    encoding: Encoding = "utf-8"


@dataclass
class Sources(Input):
    data: Annotated[str, Argument(metavar="INPUT", help="Lines of text, a document, XLIFF or PO, or - for stdin.")]
    src_lang: SourceLanguage = None
    tgt_lang: TargetLanguage = None
    encoding: Encoding = "utf-8"

    def corpus(self, **options: Any) -> Corpus:
        return super().corpus(**options, need_target=False)


@dataclass
class TaggedText(Input):
    data: Annotated[str, Argument(metavar="SOURCE", help="An XLIFF, TMX or PO file, or a source of some --kind.")]
    target: Annotated[str | None, Argument(metavar="[TARGET]", help="The translations, if SOURCE lacks them.")] = None
    src_lang: SourceLanguage = None
    tgt_lang: TargetLanguage = None
    encoding: Encoding = "utf-8"
    whole_files: WholeFiles = False


def beside(corpus: Corpus, path: str | None, target: str | None = None, need_target: bool = True) -> Corpus | None:
    """Return another corpus, which is read with the same encoding, columns and word splitting."""
    if not path:
        return None
    unset: dict[str, Any] = dict.fromkeys(("links", "gold_links", "input_format", "split", "dataset_config"))
    return replace(corpus, data=path, target=target, whole_files=False, need_target=need_target, **unset)


@dataclass
class LinkOptions:
    section: ClassVar = "Ready-made links"

    links: Annotated[str | None, "A file of links for the input, such as `align` writes."] = None
    links_base: Annotated[int, Option(min=0, max=1, help="1 if the links count words from 1.")] = 0
    links_encoding: Annotated[str | None, "That file's encoding. [default: UTF-8, else --encoding]"] = None


@dataclass
class GoldOptions:
    gold: Annotated[str | None, "A file of gold links for INPUT. A links column in INPUT works too."] = None
    gold_base: GoldBase = None

    def for_corpus(self) -> dict[str, Any]:
        return {"gold_links": self.gold, "gold_base": self.gold_base or 0}


@dataclass
class Translating:
    translate: Annotated[bool, "INPUT holds only sources, so translate them first."] = False


@dataclass
class Explaining:
    explain: Annotated[bool, "Mark what drove each target word (CFS or CFT)."] = False


def _with_flags_of(*methods: str) -> Callable[[type[T]], type[T]]:
    """Give a class a field for each option in those rows of the table of methods."""

    def add(group: type[T]) -> type[T]:
        for method in methods:
            for name, option in METHODS[method].options.items():
                about = Option(help=option.help, rich_help_panel=f"For --method {method}")
                group.__annotations__[name] = Annotated[option.kind | None, about]
                setattr(group, name, None)
        return group

    return add


@dataclass
@_with_flags_of(EXPLAINING_METHOD)
class LabelOptions:
    """The settings of `explain`, whose own they are."""

    criterion: Annotated[str | None, _CRITERION_HELP] = None
    margin: Annotated[float | None, "How clear the evidence must be for CFS or CFT. [default: 0]"] = None
    corpus: Annotated[str | None, "The pairs that --samples and pmi count in. [default: INPUT]"] = None

    def __post_init__(self) -> None:
        # A bad value fails here, before any file is read.
        AlignmentSettings().changed(**{name: getattr(self, name) for name in among(given(self), *SETTING_NAMES)})


@dataclass
@_with_flags_of(*(name for name in METHODS if name != EXPLAINING_METHOD))
class MethodOptions(LabelOptions):
    section: ClassVar = "Choosing links"

    adapt: Annotated[bool | None, "Learn from INPUT first. [default: if the encoder cannot read its language]"] = None
    method: Annotated[str | None, f"How to score words: auto (the default), {', '.join(METHODS)}."] = None
    decoder: Annotated[str | None, f"How to choose links: {', '.join(DECODERS)}."] = None
    threshold: Annotated[float | None, "The lowest score of a link. Raise it for fewer links."] = None
    symmetrize: Annotated[str | None, f"Combine both directions: {', '.join(HEURISTICS)}, none."] = None
    reverse_model: Annotated[str | None, "The model for the other direction."] = None
    unlink_cft: Annotated[bool | None, "Do not link words that earlier target words drove (CFT)."] = None


@dataclass
class ModelOptions:
    section: ClassVar = "Model"

    model: Annotated[str | None, "A name on the Hub, a folder, or `fast`. [default: LaBSE]"] = None
    device: Device = None
    prefix: Prefix = None
    translator: Annotated[str | None, "Where a fitted head's translation model is, if it moved."] = None
    encoder: Annotated[str | None, "The same for its encoder. Or one to use beside --model."] = None
    max_tokens: MaxTokens = None
    precision: Annotated[str | None, f"{', '.join(PRECISIONS)}. [default: chosen for the model]"] = None
    device_map: Annotated[str | None, "auto spreads a large model over all GPUs and the CPU."] = None

    def loader(self, pairs: Corpus, **settings: Any) -> Callable[[], Aligner]:
        """Return a function that loads the aligner. A task calls it once its input has been checked."""
        has_weights = bool(self.model) or needs_model(settings.get("method"))
        if not has_weights:
            refuse_unused([name for name in given(self) if name != "max_tokens"], "this method runs no model")

        def load() -> Aligner:
            if has_weights:
                quieten_transformers()
            src_lang, tgt_lang = pairs.languages
            options = asdict(self) | settings
            options["corpus"] = beside(pairs, settings.get("corpus"), need_target=False)
            aligner = Aligner.load(src_lang=src_lang, tgt_lang=tgt_lang, **options)
            _refuse_unused_by(aligner, [name for name, value in options.items() if value is not None])
            return aligner

        return load


def quieten_transformers() -> None:
    import transformers

    transformers.logging.disable_progress_bar()
    transformers.logging.set_verbosity_error()


def _refuse_unused_by(aligner: Aligner, names: list[str]) -> None:
    """Whether these flags count depends on the model, and on the settings that it has stored."""
    if "translator" not in aligner.model.backbones:
        refuse_unused(among(names, "prefix", "translator", "device_map"), "the aligner has no translation model")
    if not aligner.labels_words:
        refuse_unused(among(names, "criterion", "margin"), "no word is labelled without `explain` or --unlink-cft")
    if "corpus" not in aligner.settings.needs:
        refuse_unused(among(names, "corpus"), "only pmi and --samples count words")
    if not aligner.settings["samples"]:
        refuse_unused(among(names, "seed"), "nothing is sampled without --samples")
