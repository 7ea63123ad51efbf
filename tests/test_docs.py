"""The examples in the README and the manual run, and print what they say."""

import re
import shlex
import shutil

import pytest

from .conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page(page, cli, capsys, tmp_path, monkeypatch):
    for folder in ("examples", "trainers", "hub_configs"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)

    for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8")):
        assert (page.parent / target).exists()
    for code in blocks(page, "python"):
        exec(code, {})
        printed = capsys.readouterr().out.splitlines()
        assert set(re.findall(r"print\(.*\)  # (.*)", code)) <= set(printed)
    for line in "".join(blocks(page, "sh")).replace("\\\n", "").splitlines():
        piped = ""
        for command in line.removeprefix("./in-venv ").split(" | ") if "nmt-align " in line else ():
            (tmp_path / "piped").write_text(piped)
            run = cli(*("piped" if word == "-" else word for word in shlex.split(command, comments=True)[1:]))
            assert run.code == 0, run.err
            piped = run.out
