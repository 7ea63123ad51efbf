from pathlib import Path

from hf_nmt_align.core.alignment import Alignment
from hf_nmt_align.core.pharaoh import parse_pharaoh
from hf_nmt_align.core.sentences import Sentence, SentencePair
from hf_nmt_align.linker import GivenLinks
from hf_nmt_align.tasks.check.checker import Checker

FILES = Path(__file__).parent / "files"
HEADER = 'msgid ""\nmsgstr ""\n"Language: %s\\n"\n"Content-Type: text/plain; charset=UTF-8\\n"\n'


def by_rule(source, target, kind, languages=("en", "de"), links=None, **options):
    """Every word is linked to every other, unless `links` are given."""
    pair = SentencePair(Sentence.from_raw(source), Sentence.from_raw(target))
    every = [(i, j) for i in range(len(pair.source)) for j in range(len(pair.target))]
    alignment = Alignment(pair, dict.fromkeys(every if links is None else parse_pharaoh(links).possible, 1.0))
    found = Checker(GivenLinks(), [kind], languages, **options).findings(alignment)[0]
    assert all(one.text == (source if one.side == "source" else target)[one.start : one.end] for one in found)
    return found


def texts(findings):
    return [one.text for one in findings]


def faults_in(corpus, kind="placeholder"):
    """Return the texts of each pair's findings. No links are needed for them."""
    checker = Checker(GivenLinks(), [kind])
    return [texts(checker.findings(Alignment(pair, {}))[0]) for pair in corpus]


def po(*entries, language="de"):
    """An entry is a source, a target, and any flags."""
    lines = ("".join(f"#, {flag}\n" for flag in flags) + f'msgid "{a}"\nmsgstr "{b}"\n' for a, b, *flags in entries)
    return "\n".join([HEADER % language, *lines])
