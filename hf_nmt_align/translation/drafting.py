"""Translate and link sentences, and try again where that goes wrong."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from ..core.alignment import Alignment
from ..core.errors import BadPairError, TooLongPairError
from ..core.links import Span
from ..core.progress import Progress
from ..core.sentences import Item, Sentence, SentencePair
from ..methods.scorer import Scorer
from ..models.encoded import Encoded, Generated
from .faults import HAS_UNKNOWN, IS_CUT, IS_UNLINKED, LOOPS, LOST_A_STAND_IN, faults_of, linked_share, lost_a_stand_in
from .glossary import Glossary
from .splicing import gap_between, with_stand_ins_restored
from .stand_ins import StandIn
from .stitching import shifted, stitched
from .unknown_letters import with_letters_restored

#: Links pairs that have their targets.
LinkPairs = Callable[[Sequence[Item]], list[Alignment | BadPairError]]

_NO_WORDS = Sentence.from_words([])
_MOST_PIECES = 200  # models are not trained on longer sentences
_LEAST_WORDS_TO_HALVE = 8
_CLEAR_GAIN = 0.2  # in the share of words that are linked
_CLAUSE_ENDS = re.compile(r"[;:；：—–]|[.!?]"), re.compile(r"[,，、]")


@dataclass(frozen=True)
class Source:
    """
    A sentence to translate.

    Attributes:
        text: The sentence, on one line.
        stand_ins: Those that are in it.
        prefix: A task prefix that the user typed before the whole text.
        glossary: The terms that its translation must use.
        shown: What the model translates, if that is not the text itself.
    """

    text: str
    stand_ins: tuple[StandIn, ...] = ()
    prefix: str = ""
    glossary: Glossary | None = None
    shown: str = ""

    @property
    def has_words(self) -> bool:
        """Whether it has any letters besides the one of each stand-in that is no number."""
        return sum(map(str.isalpha, self.text)) > sum(not one.name.isdecimal() for one in self.stand_ins)

    def part(self, start: int, end: int) -> "Source":
        text = self.text[start:end]
        return replace(self, text=text, stand_ins=tuple(one for one in self.stand_ins if one.spans_in(text)))

    def pair(self, text: str, target: Sentence) -> SentencePair:
        return SentencePair(Sentence.from_raw(f"{self.prefix} {text}" if self.prefix else text), target)


class Draft(NamedTuple):
    """A sentence's translation. If the model could not be run, there is an `error`, and the target is empty."""

    source: Source
    alignment: Alignment
    faults: Sequence[str] = ()
    error: BadPairError | None = None

    @property
    def target(self) -> Sentence:
        return self.alignment.pair.translation


class Drafter:
    """`options` go to the model's `generate`."""

    def __init__(self, scorer: Scorer, link: LinkPairs, options: Mapping[str, Any]) -> None:
        self.translator = scorer.need_translator("Translating")
        self._scorer, self._link, self._options = scorer, link, options

    def fitting_spans(self, sentence: Source) -> list[Span]:
        """Return the span of the sentence or, if it is too long for the model, of each of its parts."""
        limit = min(_MOST_PIECES, self.translator.max_pieces // 2)  # a translation may need more room
        if len(sentence.text.encode()) < limit:  # no piece is shorter than a byte
            return [(0, len(sentence.text))]
        words = self.translator.source_words([Sentence.from_raw(sentence.text)])
        if words.lengths[0] <= limit or not (halves := _halves(sentence.text)):
            return [(0, len(sentence.text))]
        parts = (shifted(self.fitting_spans(sentence.part(start, end)), start) for start, end in halves)
        return [span for spans in parts for span in spans]

    def drafts(self, sources: Sequence[Source], progress: Progress | None = None) -> list[Draft]:
        """Translate each sentence. One with faults is tried in other ways, and keeps the result that has the fewest."""
        drafts = self.first_drafts(sources, progress)
        for attempt in (self._without_repeats, self._in_halves, self._with_beams):
            faulty = [k for k, draft in enumerate(drafts) if self._may_be_mended(draft)]
            for k, retried in zip(faulty, attempt([drafts[k] for k in faulty]), strict=True):
                if _is_better(retried, drafts[k]):
                    drafts[k] = retried
        lacking = [k for k, draft in enumerate(drafts) if not draft.error and _lacks_something(draft)]
        mended = self.edited([drafts[k] for k in lacking], [_mended(drafts[k]) for k in lacking])
        return _with_changes(drafts, dict(zip(lacking, mended, strict=True)))

    def _may_be_mended(self, draft: Draft) -> bool:
        """No search finds a letter that the model lacks, nor gets past the user's own limit."""
        if IS_CUT in draft.faults and self._options.keys() & {"max_new_tokens", "max_length"}:
            return False
        return any(fault != HAS_UNKNOWN for fault in draft.faults)

    def first_drafts(self, sources: Sequence[Source], progress: Progress | None = None, **options: Any) -> list[Draft]:
        def translate(encoded: Encoded) -> list[Generated]:
            return self.translator.translate(encoded, **{**self._options, **options})

        pairs = [source.pair(source.shown or source.text, _NO_WORDS) for source in sources]
        with self._scorer.model.inference():  # with half the budget, because the targets are still to come
            generated = self._scorer.budget.map(self.translator.encode, translate, pairs, progress, share=0.5)
        return self._linked(sources, generated)

    def edited(self, drafts: Sequence[Draft], texts: Sequence[str]) -> list[Draft]:
        """Give each draft another target, and link it. What was wrong with the draft is still reported."""
        linked = self._linked([draft.source for draft in drafts], [Generated(text, is_cut=False) for text in texts])
        return [new._replace(faults=old.faults) for old, new in zip(drafts, linked, strict=True)]

    def log_probs(self, candidates: Sequence[tuple[Source, str]]) -> list[float]:
        """Return how likely the model is to start each source's translation with the text beside it."""
        budget, unknown = self._scorer.budget, self.translator.tokenizer.unk_token

        def score(encoded: Encoded) -> list[float]:
            return self.translator.log_probs_of_variants(self.translator.batch(encoded), budget.tokens).sum(1).tolist()

        pairs = [source.pair(source.text, Sentence.from_raw(text, unknown)) for source, text in candidates]
        with self._scorer.model.inference():
            scores = budget.map(self.translator.encode, score, pairs)
        return [-math.inf if isinstance(one, BadPairError) else one for one in scores]

    def _linked(self, sources: Sequence[Source], generated: Sequence[Generated | BadPairError]) -> list[Draft]:
        unknown = self.translator.tokenizer.unk_token
        texts = [self._tidied(one.text) if isinstance(one, Generated) else "" for one in generated]
        targets = [Sentence.from_raw(text, unknown) for text in texts]
        pairs = {k: sources[k].pair(sources[k].text, target) for k, target in enumerate(targets) if len(target)}
        linked = dict(zip(pairs, self._link(list(pairs.values())), strict=True))

        drafts = []
        for k, (source, result) in enumerate(zip(sources, generated, strict=True)):
            pair, found = SentencePair(Sentence.from_raw(source.text), targets[k]), linked.get(k)
            alignment = replace(found, pair=pair) if isinstance(found, Alignment) else Alignment(pair, {})
            if isinstance(result, BadPairError):
                drafts.append(Draft(source, alignment, error=result))
            elif isinstance(found, BadPairError) and not isinstance(found, TooLongPairError):
                drafts.append(Draft(source, alignment, error=found))
            else:
                drafts.append(Draft(source, alignment, faults_of(alignment, result.is_cut, source.stand_ins, unknown)))
        return drafts

    def _tidied(self, text: str) -> str:
        text = " ".join(text.splitlines())  # a line break would put the lines of a file out of step
        return with_letters_restored(text, self.translator.target_words, self.translator.prompt.tgt_lang)

    # The other ways to translate. Each returns a draft as it was if that way does not suit it.

    def _without_repeats(self, drafts: Sequence[Draft]) -> list[Draft]:
        suited = [k for k, draft in enumerate(drafts) if {LOOPS, IS_CUT} & set(draft.faults)]
        retried = self.first_drafts([drafts[k].source for k in suited], **self._careful_options())
        return _with_changes(drafts, dict(zip(suited, retried, strict=True)))

    def _in_halves(self, drafts: Sequence[Draft]) -> list[Draft]:
        long = (k for k, draft in enumerate(drafts) if len(draft.alignment.pair.source) >= _LEAST_WORDS_TO_HALVE)
        spans = {k: halves for k in long if (halves := _halves(drafts[k].source.text))}
        parts = self.first_drafts([drafts[k].source.part(*span) for k, halves in spans.items() for span in halves])
        both = zip(spans, parts[::2], parts[1::2], strict=True)
        return _with_changes(drafts, {k: _joined(drafts[k], first, second) for k, first, second in both})

    def _with_beams(self, drafts: Sequence[Draft]) -> list[Draft]:
        return self.first_drafts([draft.source for draft in drafts], num_beams=4, **self._careful_options())

    def _careful_options(self) -> dict[str, Any]:
        # The prompt of a decoder-only model holds the source, and names must be copied from it.
        return {"repetition_penalty": 1.2} if self.translator.is_prompted else {"no_repeat_ngram_size": 4}


def _lacks_something(draft: Draft) -> bool:
    return LOST_A_STAND_IN in draft.faults or not len(draft.target)


def _mended(draft: Draft) -> str:
    """If the model wrote nothing, the source stays, so that no text is lost."""
    return with_stand_ins_restored(draft.alignment, draft.source.stand_ins) if len(draft.target) else draft.source.text


def _is_better(retried: Draft, draft: Draft) -> bool:
    if retried.error:
        return False
    if len(retried.faults) != len(draft.faults):
        return len(retried.faults) < len(draft.faults)
    # One half of a sentence may have been mended.
    return IS_UNLINKED in draft.faults and linked_share(retried.alignment) > linked_share(draft.alignment) + _CLEAR_GAIN


def _with_changes(drafts: Sequence[Draft], changes: Mapping[int, Draft]) -> list[Draft]:
    return [changes.get(k, draft) for k, draft in enumerate(drafts)]


def _halves(text: str) -> tuple[Span, Span] | None:
    """Cut a sentence near its middle: after a clause if one ends there, or else at a space, or between any words."""
    words = Sentence.from_raw(text).offsets
    middle = range(max(len(words) // 4, 1), len(words) - len(words) // 4)

    def rank(k: int) -> tuple[object, ...]:
        last, is_spaced = text[slice(*words[k - 1])], words[k - 1][1] < words[k][0]
        ends_clause = [bool(ends.fullmatch(last)) and (is_spaced or not last.isascii()) for ends in _CLAUSE_ENDS]
        return *ends_clause, is_spaced, -abs(2 * k - len(words))

    if not middle:
        return None
    second = max(middle, key=rank)
    return (0, words[second - 1][1]), (words[second][0], len(text))


def _joined(whole: Draft, first: Draft, second: Draft) -> Draft:
    source = whole.alignment.pair.source
    if len(first.alignment.pair.source) + len(second.alignment.pair.source) != len(source):
        return whole  # ICU's dictionaries may split a half in another way
    start = first.target.text + gap_between(first.target.text, " ")
    offsets = (*first.target.offsets, *shifted(second.target.offsets, len(start)))
    target = Sentence(start + second.target.text, offsets, raw=True)
    faults = list(dict.fromkeys([*first.faults, *second.faults]))
    if lost_a_stand_in(target.text, whole.source.stand_ins) and LOST_A_STAND_IN not in faults:
        faults.append(LOST_A_STAND_IN)
    alignment = stitched([first.alignment, second.alignment], source, target)
    return Draft(whole.source, alignment, faults, first.error or second.error)
