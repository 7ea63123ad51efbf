import re

import pytest

from hf_nmt_align.cli import help

from ..released.surface import flags


@pytest.mark.parametrize("command", flags())
def test_every_flag_is_listed_and_the_common_ones_come_first(cli, command):
    text = cli(command, "--help").out
    assert re.findall(r"^(\S.*):$", text, re.MULTILINE)[:2] == ["Arguments", "Common options"]
    assert all(re.search(rf"[ /]{flag}\s|{flag},", text) for flag in flags()[command] if flag.startswith("-"))


def test_sections(cli):
    sections = dict(re.findall(r"^(\S.*):\n((?:  .*\n)+)", cli("align", "--help").out, re.MULTILINE))
    assert "--model" in sections["Common options"] and "--threshold" not in sections["Common options"]
    assert sections["Choosing links"].startswith("  --decoder") and "--heads" in sections["For --method attention"]
    known = {flag[2:].replace("-", "_") for command in flags().values() for flag in command}
    assert help._SECTION_OF.keys() <= known
