"""Translate texts, with their markup and a glossary's terms."""

import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Any, ClassVar

from ...aligner import Aligner, as_aligner
from ...core.alignment import Alignment
from ...core.bad_pairs import BadPairs, caught
from ...core.errors import AlignmentError, BadPairError, require_choice
from ...core.languages import same_language
from ...core.progress import Progress
from ...io.cache import digest
from ...io.corpus import Corpus
from ...io.output_names import ending_of, refuse_misleading_name
from ...io.results import Columnar
from ...io.text_file import StrPath
from ...models.prompts import NAME_THE_LANGUAGES
from ...translation.cutting import KINDS
from ...translation.glossary import Entries, Glossary, open_glossary, require_glossary_file
from ...translation.steps import translate_texts
from ...translation.stitching import as_copy
from ...translation.text import Text, Translation
from ..align import AlignTask
from ..linking import Align
from ..running import run_on_file
from ..task import EMPTY_LINE, Output, Result, Task
from .inputs import Input, Item, input_of

logger = logging.getLogger(__name__)

#: A glossary: its file, or its entries.
Terms = StrPath | Entries

_TERM = {"source": "", "target": "", "used": True, "forced": True, "source_span": [0], "target_span": [0]}


@dataclass
class TranslateTask(Task):
    """
    Translate, and keep tags, placeholders and terms.

    Prints a line for each line of INPUT, or fills the empty targets of an XLIFF or PO file. It needs a translation
    model as --model. The format jsonl adds the links.
    """

    kind: Annotated[str | None, f"What INPUT holds: {', '.join(KINDS)}. [default: by its ending, else text]"] = None
    terms: Annotated[str | None, "A glossary: TSV or CSV with two columns, TBX, or what `lexicon` wrote."] = None

    formats = ("text", "jsonl")
    examples: ClassVar[Result] = AlignTask.examples | {"terms": [_TERM], "warnings": [""]}
    counted = ("warnings",)
    unit = "texts"
    window = 512  # few sentences are translated again, and those should fill batches too
    activity = "Translating"

    def __post_init__(self) -> None:
        super().__post_init__()
        require_choice("kind", self.kind or KINDS[0], KINDS)
        self._terms: Terms | None = self.terms
        self._glossary: Glossary | None = None
        self._has_matrix = False

    @classmethod
    def in_python(cls, kind: str | None, terms: Terms | None, return_matrix: bool = False) -> "TranslateTask":
        """Only here may the glossary be a list."""
        task = cls(kind)
        task._terms, task._has_matrix = terms, return_matrix
        return task

    @property
    def aligner(self) -> Aligner:
        return as_aligner(self.linker)

    @cached_property
    def _input(self) -> Input:
        return input_of(self.pairs, self.kind, self.pairs.columns)

    def with_words(self, corpus: Corpus) -> Corpus:
        return corpus

    def start(self, align: Align, strict: bool) -> None:
        require_glossary_file(self._terms)
        if isinstance(self.pairs, Corpus):
            items = BadPairs(strict=True).skip(item.text for item in self._input) if strict else self._input
            self._total = sum(1 for _ in items)
        self.linker = aligner = as_aligner(align)
        _require_known_languages(aligner)
        if self._terms is not None:
            self._glossary = open_glossary(self._terms, aligner.src_lang, aligner.tgt_lang)
        if bilingual := isinstance(self.pairs, Corpus) and self.pairs.bilingual:
            bilingual.languages = bilingual.languages[0], bilingual.languages[1] or aligner.tgt_lang

    def read(self, pairs: Any) -> Iterable[Item]:
        return input_of(pairs, self.kind, self.linker.columns)

    def inputs(self) -> list[str]:
        is_a_file = isinstance(self._terms, str | os.PathLike)
        return [*self.pairs.paths, *([os.fspath(self._terms)] if is_a_file else [])]  # type: ignore[arg-type]

    def total(self) -> int:
        return self._total

    def digest(self) -> str:
        return digest([file.digest() for file in self.pairs.files]) if self.pairs.files else self.pairs.digest()

    def options(self) -> dict[str, object]:
        entries = self._glossary and digest(self._glossary.entries)
        return super().options() | {"terms": entries, "encoding": self.pairs.encoding}

    def results(self, items: Sequence[Item], progress: Progress | None) -> list[Result | BadPairError]:
        texts = [caught(self._with_glossary, item.text) for item in items]
        self._require_a_target_language(texts)
        translations = translate_texts(texts, self.aligner.drafter(), progress)
        return [self.result(found) if isinstance(found, Translation) else found for found in translations]

    def _with_glossary(self, text: Text) -> Text:
        return text._replace(glossary=text.glossary or self._glossary)

    def _require_a_target_language(self, texts: Sequence[Text | BadPairError]) -> None:
        prompt = self.aligner.drafter().translator.prompt
        filled = (text.text for text in texts if isinstance(text, Text) and text.text.strip())
        if prompt.needs_prefix and not all(prompt.typed_prefix and prompt.typed_prefix.match(one) for one in filled):
            raise AlignmentError(f"This model has several target languages. {NAME_THE_LANGUAGES}")

    def result(self, alignment: Alignment) -> Result:
        terms, warnings = getattr(alignment, "terms", ()), getattr(alignment, "warnings", ())
        return alignment.to_dict(self._has_matrix) | {"terms": list(terms), "warnings": list(warnings)}

    def blank(self) -> Result:
        return self.result(as_copy("")) | ({"matrix": []} if self._has_matrix else {})

    def columns(self, features: Mapping[str, Any]) -> Columnar:
        """A dataset's own `target` is a reference, which stays."""
        return replace(super().columns(features), copies={"result_target": "target"} if "target" in features else {})

    def outputs(self, path: StrPath | None, format: str | None) -> list[Output]:
        self.format = format or ("jsonl" if ending_of(path) == ".jsonl" else "text")
        require_choice("format", self.format, self.formats)
        if self.format == "jsonl":
            refuse_misleading_name(path, "jsonl")
            return [Output(path, self.text)]
        if ending_of(path) != ending_of(self.pairs.name) or self._input.holds == "text":
            refuse_misleading_name(path, self._input.holds)
        return [Output(path, self.text, self._input.assemble if self._input.is_assembled else None)]

    def text(self, item: Item, result: Result | None) -> str:
        if self.format == "jsonl":
            return super().text(item, result)
        return self._input.written(result["target"] if result else None)

    def warnings(self, item: Item, result: Result) -> Sequence[str]:
        origin = item.text.origin
        return [f"{origin}: {warning}" for warning in result["warnings"]]

    def counts(self, result: Result) -> Mapping[str, int]:
        return {"warnings": len(result["warnings"])}

    def fate_of_bad_pairs(self) -> str:
        return self._input.outcome if self.format == "text" else EMPTY_LINE

    def report(self, totals: Mapping[str, int]) -> None:
        if totals["warnings"]:
            logger.warning("%d place(s) need a look. JSON lines (--format jsonl) name them all.", totals["warnings"])
        if not totals["pairs"]:
            logger.info("%s has nothing to translate.", self.pairs.name)


def _require_known_languages(aligner: Aligner) -> None:
    """Links in a language that the model does not know are merely poor, but its translation would be in another."""
    doubt, stored = aligner.drafter().translator.prompt.doubt, aligner.model.stored[0]
    pairs = (stored.src_lang, aligner.src_lang), (stored.tgt_lang, aligner.tgt_lang)
    if doubt and not all(own and given and same_language(own, given) for own, given in pairs):
        raise AlignmentError(
            f"{doubt}. If it was trained for that, store the languages in it: "
            "`Aligner.load(model, src_lang=..., tgt_lang=...).save(folder)`."
        )


def translate_file(
    source: Corpus | StrPath,
    output: StrPath | None = None,
    *,
    align: Align,
    kind: str | None = None,
    terms: Terms | None = None,
    format: str | None = None,
    strict: bool = True,
    restart: bool = False,
) -> dict[str, int]:
    """
    Translate a file, as `nmt-align translate` does. A stopped run can be resumed.

    Args:
        source: Lines of text, HTML, XML, Markdown, XLIFF or PO. A `Corpus` can name the file's encoding.
        output: The file to write, or None for standard output. If an earlier run on it was stopped, this one goes on.
        align: An `Aligner` or a pipeline with a translation model, or a function that loads one.
        kind: `text`, `markup` or `markdown`. By default the ending of `source` decides.
        terms: A glossary: a file, or a list of (source, target).
        format: `text` for the translation, or `jsonl` for whole results. By default the name of `output` decides.
        strict: Raise a text that cannot be translated. If False, warn and leave its line or its target empty.
        restart: Throw away the work of a stopped run.

    Returns:
        The number of texts as `pairs`, how many were `bad`, and the number of `warnings`.

    Example:
        >>> translate_file("examples/markup.en", "markup.de", align=Aligner.load("google-t5/t5-small", tgt_lang="de"))
        {'pairs': 3, 'bad': 0, 'warnings': 0}
    """
    corpus = source if isinstance(source, Corpus) else Corpus(source, need_target=False)
    task = TranslateTask.in_python(kind, terms)
    return run_on_file(task, corpus, output, align, format=format, strict=strict, restart=restart)
