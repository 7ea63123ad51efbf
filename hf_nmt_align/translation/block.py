"""One block of a text: take its sentences out, and put their translations back among its tags."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from ..core.alignment import Alignment
from ..core.links import Link, Span
from ..core.sentences import Sentence
from ..documents.splitting import split_sentences
from ..io.markup.segment import Element, Segment
from ..io.markup.syntax import NO_PLACEHOLDERS
from ..io.markup.tokens import Token
from ..projection.emphasis import write_markdown
from ..projection.grafting import Grafting
from ..projection.placement import Placement
from ..projection.projector import words_touching
from .cutting import Run
from .drafting import Draft, Drafter, Source
from .glossary import Term
from .spelling import keep_line_breaks, keep_no_break_spaces, spell_stand_ins, speller
from .splicing import gap_between
from .stand_ins import with_stand_ins
from .stitching import shifted, stitched
from .terms import TermUse
from .text import TermReport, Text, Translation

_LIST_MARK = re.compile(r"(?:[-*•·▪–>#]+|\(?[0-9]{1,3}[.)]) +(?=\S)")
_GUESSED_SCORE = 0.05
_OUT_OF_ORDER = "placeholders with no number had to keep their order, and may be mixed up"

#: A sentence's translation, and its terms.
Done = tuple[Draft, Sequence[TermUse]]


class Block:
    """
    Running text with inline tags, such as a paragraph.

    Attributes:
        sources: Its sentences, as the model is to see them.
        typed: The block as it was typed.
    """

    def __init__(self, run: Run, text: Text, prefix: str, drafter: Drafter) -> None:
        """`text` is the whole that it is a part of, and `prefix` any task prefix that was typed before that."""
        shown, stand_ins = with_stand_ins(run.tokens, drafter.translator.source_words.unreadable, text.sample_count)
        self._segment, self._kind = Segment.of(shown, "source", placeholders=NO_PLACEHOLDERS), run.kind
        self._stand_ins = stand_ins
        self.typed = self._segment.markup()
        whole = Source(self._segment.text.replace("\n", " "), tuple(stand_ins), prefix, text.glossary)
        self._spans = [
            span
            for start, end in _sentence_spans(self._segment.text, drafter.translator.prompt.src_lang)
            for span in shifted(drafter.fitting_spans(whole.part(start, end)), start)
        ]
        self.sources = [whole.part(*span) for span in self._spans]

    def translation(self, sentences: Sequence[Done]) -> Translation:
        """Join the translations of the `sources`, and give them the tags. All offsets are in the block's markup."""
        drafts = [draft for draft, _ in sentences]
        warnings = [
            f"{fault}: {self._quoted(span)}" for draft, span in self._with_spans(drafts) for fault in draft.faults
        ]
        plain, spelling, starts = self._joined_text(drafts, warnings)
        source_words = chain.from_iterable(
            shifted(draft.alignment.pair.source.offsets, start) for draft, (start, _) in self._with_spans(drafts)
        )
        target_words = chain.from_iterable(map(shifted, (draft.target.offsets for draft in drafts), starts))
        source = Sentence(self._segment.text, tuple(source_words), raw=True)
        target = Sentence(plain, tuple(target_words), raw=True)
        alignment = stitched(list(map(_with_stand_ins_linked, drafts)), source, target)

        tagged = Segment(plain, Element(Token("open"), "", 0, len(plain)), spelling)
        if self._segment.root.children:
            warnings += self._add_tags(tagged, alignment)
        in_source, in_target = _in_markup(self._segment), _in_markup(tagged)
        reports = []
        for (_, uses), (source_start, _), target_start in zip(sentences, self._spans, starts, strict=True):
            for term, place, is_forced in uses:
                ours = in_source((source_start + term.start, source_start + term.end))
                theirs = place and in_target((target_start + place[0], target_start + place[1]))
                reports.append(_report(term, is_forced, ours, theirs))
        source = Sentence(self.typed, tuple(map(in_source, source.offsets)), raw=True)
        target = Sentence(tagged.markup(), tuple(map(in_target, target.offsets)), raw=True)
        return Translation.of(stitched([alignment], source, target), reports, warnings)

    def _with_spans(self, drafts: Sequence[Draft]) -> Iterator[tuple[Draft, Span]]:
        return zip(drafts, self._spans, strict=True)

    def _quoted(self, span: Span) -> str:
        return f"{' '.join(''.join(self._segment.spelling[slice(*span)]).split())!r:.80}"

    def _joined_text(self, drafts: Sequence[Draft], warnings: list[str]) -> tuple[str, list[str], list[int]]:
        """Return the plain target, how each of its characters is written, and where each sentence starts."""
        segment, spell = self._segment, speller(self._segment, self._stand_ins, self._kind)
        text, spelling, starts, done = "", list[str](), list[int](), 0
        for draft, (start, end) in self._with_spans(drafts):
            gap, spelt_gap = segment.text[done:start], list(segment.spelling[done:start])
            if starts and "".join(spelt_gap) in ("", " "):
                gap = gap_between(text, gap)
                spelt_gap = list(gap)
            starts.append(len(text) + len(gap))
            own = list(map(spell, draft.target.text))
            keep_no_break_spaces(own, draft.alignment, spell)
            keep_line_breaks(own, draft.alignment, segment.spelling[start:end])
            if not spell_stand_ins(own, draft):
                warnings.append(f"{_OUT_OF_ORDER}: {self._quoted((start, end))}")
            text += gap + draft.target.text
            spelling += spelt_gap + own
            done = end
        return text + segment.text[done:], spelling + list(segment.spelling[done:]), starts

    def _add_tags(self, tagged: Segment, alignment: Alignment) -> list[str]:
        """Graft the source's elements into the target, and return a warning for each that wraps no words there."""
        ours, pair = self._segment, alignment.pair
        places = Placement(ours, pair.source, pair.translation, _with_guesses(alignment, ours), {}).places
        grafts = Grafting(ours.root, {ours.root: tagged.root}, places).grafts
        if self._kind == "markdown":
            write_markdown(tagged, grafts, ours.text)
        return [
            f"{element.opening:.60} has no words in the translation: {self._quoted((element.start, element.end))}"
            for element in ours.root.descendants()
            if places[element].by == "guess"
        ]


def _report(term: Term, is_forced: bool, in_source: Span, in_target: Span | None) -> TermReport:
    return TermReport(
        source=term.source,
        target=term.targets[0],
        used=in_target is not None,
        forced=is_forced,
        source_span=list(in_source),
        target_span=list(in_target) if in_target else None,
    )


def _sentence_spans(text: str, language: str | None) -> Iterator[Span]:
    """The mark of a list's item is a sentence of its own, since a model would often drop it."""
    for sentence in split_sentences(text, language):
        start, end = sentence.start, sentence.end
        if sentence.starts_paragraph and (mark := _LIST_MARK.match(text, start, end)):
            yield start, start + len(mark[0].rstrip())
            start = mark.end()
        yield start, end


def _in_markup(segment: Segment) -> Callable[[Span], Span]:
    """Return a function that moves a span of the plain text to the markup."""
    spans = segment.spans_in_markup()
    return lambda span: (spans[span[0]][0], spans[span[1] - 1][1])


def _with_stand_ins_linked(draft: Draft) -> Alignment:
    """Link each stand-in to its copy, and to nothing else."""
    alignment, source = draft.alignment, draft.alignment.pair.source
    certain = {
        (words_touching(source.offsets, *ours)[0], words_touching(draft.target.offsets, *theirs)[0]): 1.0
        for one in draft.source.stand_ins
        for ours, theirs in zip(one.spans_in(source.text), one.spans_in(draft.target.text), strict=False)
    }
    sources, targets = {i for i, _ in certain}, {j for _, j in certain}
    others = {
        (i, j): score for (i, j), score in alignment.scored_links.items() if i not in sources and j not in targets
    }
    return replace(alignment, scored_links=others | certain)


def _with_guesses(alignment: Alignment, source: Segment) -> dict[Link, float]:
    """Link the words of an element that has no links to their likeliest targets. An empty element would be lost."""
    links, matrix = dict(alignment.scored_links), alignment.matrix
    linked = {i for i, _ in links}
    for element in source.root.descendants():
        words = range(*words_touching(alignment.pair.source.offsets, element.start, element.end))
        if matrix is not None and linked.isdisjoint(words):
            links |= {(i, int(np.nan_to_num(matrix[:, i]).argmax())): _GUESSED_SCORE for i in words}
    return links
