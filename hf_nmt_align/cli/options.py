"""Groups of flags that several commands share, and what each group stands for in Python."""

import inspect
import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, fields, is_dataclass, replace
from functools import wraps
from itertools import chain
from typing import Annotated, Any, TypeVar

from typer import Argument, Option

from ..aligner import Aligner
from ..core.decode import DECODERS
from ..core.errors import AlignmentError, MissingLanguagesError
from ..core.languages import english_name
from ..core.method_table import EXPLAINING_METHOD, METHODS, needs_model
from ..core.settings import AlignmentSettings
from ..core.symmetrize import HEURISTICS
from ..io.corpus import Corpus
from ..io.table import FORMATS
from ..models.loading import PRECISIONS
from . import flags

logger = logging.getLogger(__name__)

T = TypeVar("T")

_CRITERION_HELP = (
    "What makes a word CFS. source-gain: the source as a whole makes it much more likely. relevance (the paper's): "
    "some source word matters more to it than any earlier target word does. [default: source-gain, with relevances too]"
)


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


def _with_flags_of(*methods: str) -> Callable[[type[T]], type[T]]:
    """Give a class a field for each option in those rows of the table of methods."""

    def add(group: type[T]) -> type[T]:
        for name, option in chain.from_iterable(METHODS[method].options.items() for method in methods):
            group.__annotations__[name] = Annotated[option.kind | None, Option(help=option.help)]
            setattr(group, name, None)
        return group

    return add


@dataclass
class InputOptions:
    data: flags.Input
    target: Annotated[str | None, Argument(metavar="[TARGET]", help="The targets, if INPUT holds only sources.")] = None
    src_lang: flags.SourceLanguage = None
    tgt_lang: flags.TargetLanguage = None
    raw: Annotated[bool, Option("--raw", help="The text is not tokenised, so split it by the Unicode rules.")] = False
    encoding: flags.Encoding = "utf-8"
    input_format: Annotated[str | None, Option(help=f"{', '.join(FORMATS)} or dataset. [default: guessed]")] = None
    source_column: Annotated[str | None, Option(help="The source column's name, or its number from 1.")] = None
    target_column: Annotated[str | None, Option(help="The target column's name, or its number from 1.")] = None
    header: Annotated[bool | None, Option(help="Whether a table's first row is a header. [default: guessed]")] = None
    split: Annotated[str | None, Option(help="Read INPUT as a dataset, and take this split.")] = None
    dataset_config: Annotated[str | None, Option(help="The dataset's configuration, such as de-en.")] = None
    whole_files: flags.WholeFiles = False

    def corpus(self, **options: Any) -> Corpus:
        self._corpus = Corpus(**asdict(self), **options)
        return self._corpus

    def languages(self) -> dict[str, Any]:
        """Return the languages that the user named, or else those that a bilingual file names."""
        own: Any = None, None
        with suppress(MissingLanguagesError):  # the model may know them
            if (corpus := getattr(self, "_corpus", None)) and corpus.bilingual:
                own = [code if code and english_name(code) else None for code in corpus.bilingual.languages]
        return {"src_lang": self.src_lang or own[0], "tgt_lang": self.tgt_lang or own[1]}

    def beside(self, path: str | None, target: str | None = None, **options: Any) -> Corpus | None:
        """Return another corpus, which is read with the same encoding, columns and word splitting."""
        other = replace(
            self, data=path or "", target=target, input_format=None, split=None, dataset_config=None, whole_files=False
        )
        return other.corpus(**options) if path else None


@dataclass
@_with_flags_of(EXPLAINING_METHOD)
class ExplainOptions:
    criterion: Annotated[str | None, Option(help=_CRITERION_HELP)] = None
    margin: Annotated[float | None, Option(help="How clear the evidence must be for CFS or CFT. [default: 0]")] = None
    corpus: Annotated[str | None, Option(help="The pairs that --samples and pmi count in. [default: INPUT]")] = None

    def __post_init__(self) -> None:
        # A bad value fails here, before any file is read.
        AlignmentSettings().changed(**{k: v for k, v in asdict(self).items() if k != "corpus" and v is not None})


@dataclass
@_with_flags_of(*(name for name in METHODS if name != EXPLAINING_METHOD))
class MethodOptions(ExplainOptions):
    method: Annotated[str | None, Option(help=f"How to score words: auto (the default), {', '.join(METHODS)}.")] = None
    decoder: Annotated[str | None, Option(help=f"How to choose links: {', '.join(DECODERS)}.")] = None
    threshold: Annotated[float | None, Option(help="The lowest score of a link. Raise it for fewer links.")] = None
    symmetrize: Annotated[str | None, Option(help=f"Combine both directions: {', '.join(HEURISTICS)}, none.")] = None
    reverse_model: Annotated[str | None, Option(help="The model for the other direction.")] = None
    unlink_cft: Annotated[bool | None, Option(help="Do not link words that earlier target words drove (CFT).")] = None


@dataclass
class ModelOptions:
    model: Annotated[str | None, Option(help="A name on the Hub, a folder, or `fast`. [default: LaBSE]")] = None
    device: flags.Device = None
    prefix: flags.Prefix = None
    translator: Annotated[str | None, Option(help="Where a fitted head's translation model is, if it moved.")] = None
    encoder: Annotated[str | None, Option(help="The same for its encoder. Or one to use beside --model.")] = None
    max_tokens: flags.MaxTokens = None
    precision: Annotated[str | None, Option(help=f"{', '.join(PRECISIONS)}. [default: chosen for the model]")] = None
    device_map: Annotated[str | None, Option(help="auto spreads a large model over all GPUs and the CPU.")] = None

    def loader(self, text: InputOptions, given: ExplainOptions | None = None, **settings: Any) -> Callable[[], Aligner]:
        """Return a function that loads the aligner. A job calls it once its input has been checked."""
        if given:
            settings |= asdict(given) | {"corpus": text.beside(given.corpus, need_target=False)}

        def load() -> Aligner:
            if self.model or needs_model(settings.get("method")):
                import transformers

                transformers.logging.disable_progress_bar()
                transformers.logging.set_verbosity_error()
            return Aligner.load(**asdict(self), **text.languages(), **settings)

        return load


@dataclass
class LinkOptions:
    links: Annotated[str | None, Option(help="Use this file of ready-made links, and run no model.")] = None
    links_base: flags.LinksBase = 0
    links_encoding: Annotated[str | None, Option(help="Its encoding. [default: UTF-8, else --encoding]")] = None

    def loader(
        self, corpus: Corpus | None, text: InputOptions, model: ModelOptions, method: MethodOptions
    ) -> Callable[[], Aligner] | None:
        """As `ModelOptions.loader`, but None if the links come from --links or, when no model is asked for, INPUT."""
        asked = any((model.model, model.prefix, model.translator, model.encoder)) or method != MethodOptions()
        if self.links and asked:
            raise AlignmentError("--links runs no model, so it cannot go with --model, --method or their options.")
        if self.links:
            return None
        if corpus and not asked and corpus.has_links():
            logger.info("Using the links in %s. To align it afresh, add --method auto.", corpus.name)
            return None
        return model.loader(text, method)
