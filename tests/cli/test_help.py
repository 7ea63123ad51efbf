import re

import pytest

from ..released.surface import flags


def sections(cli, command):
    """The flags of each section of a command's help, in order."""
    found = re.findall(r"^(\S.*):\n((?:  .*\n)+)", cli(command, "--help").out, re.MULTILINE)
    return {title: re.findall(r"(?:^  |, | / )(--?[a-z][\w-]*)", body, re.MULTILINE) for title, body in found}


@pytest.mark.parametrize("command", flags())
def test_every_flag_is_listed(cli, command):
    listed = {flag for own in sections(cli, command).values() for flag in own}
    assert {flag for flag in flags()[command] if flag.startswith("-")} <= listed


@pytest.mark.parametrize(
    ("command", "own"),
    [
        ("align", "--translate"),
        ("project", "--kind"),
        ("explain", "--criterion"),
        ("view", "--gold"),
        ("filter", "--min-score"),
        ("lexicon", "--glossary"),
        ("check", "--kinds"),
        ("sentences", "--lines"),
        ("fit", "--epochs"),
        ("silver", "--aligner"),
    ],
)
def test_a_commands_own_options_come_first(cli, command, own):
    first, *shared = [found for title, found in sections(cli, command).items() if title != "Arguments"]
    assert own in first
    assert not {"--encoding", "--device", "--threshold"} & set(first)
    assert any("--device" in found for found in shared)
