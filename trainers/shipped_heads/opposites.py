"""The English opposites of `opposites.txt`, in all their forms."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

#: Particles that are opposites only after certain verbs, as in "turn off".
PARTICLES = {"on": "off", "off": "on", "in": "out", "out": "in"}
TAKES_PARTICLE = re.compile(r"(?i)(turn|switch|sign|log|opt|zoom)\w{0,4}")


def _plural(word: str) -> str:
    if re.search("[^aeiou]y$", word):
        return word[:-1] + "ies"
    return word + ("es" if re.search("(s|x|ch|sh)$", word) else "s")


def _verb_forms(verb: str) -> list[str]:
    stem = verb + verb[-1] if re.search("(stop|drop|pin|ban|mit|quit|bid)$", verb) else verb.removesuffix("e")
    past = re.sub("(?<=[^aeiou])y$", "i", stem) + "ed"
    return [verb, _plural(verb), past, stem + "ing"]


def _pairs() -> Iterator[tuple[str, str]]:
    inflect = {"[verbs]": _verb_forms, "[nouns]": lambda noun: [noun, _plural(noun)], "[others]": lambda word: [word]}
    lines = Path(__file__).with_suffix(".txt").read_text("utf-8").splitlines()
    for entry in (entry for line in lines if not line.startswith("#") for entry in line.split()):
        if entry in inflect:
            forms_of = inflect[entry]
        else:
            yield from zip(*map(forms_of, entry.split("/")), strict=True)


def _by_word() -> dict[str, list[str]]:
    opposites = defaultdict(list)
    for one, other in dict.fromkeys(_pairs()):
        opposites[one].append(other)
        opposites[other].append(one)
    return dict(opposites)


OPPOSITES = _by_word()
