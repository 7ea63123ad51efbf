"""The examples in the README and the manual run, and print what they say."""

import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from .conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CONTRIBUTING.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / name if name else page
        assert target.exists() and (not anchor or anchor in anchors(target)), (name, anchor)


@pytest.mark.slow
def test_the_tutorial_shows_what_its_commands_print(cli, in_a_clone):
    """Up to the training, whose figures depend on the processor."""
    text = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8").split("## Fit a link head")[0]
    printed = [
        line for command in re.findall(r"^nmt-align (.*)", text, re.MULTILINE) for line in cli(*command.split()).lines
    ]
    shown = [
        line for block in re.findall(r"```text\n(?!index)(.*?)```", text, re.DOTALL) for line in block.splitlines()
    ]
    assert len(shown) == 13 and set(shown) <= {*printed, *Path("predicted.links").read_text().splitlines()}


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page(page, cli, capsys, tmp_path, in_a_clone):
    for code in blocks(page, "python"):
        exec(code, {})
        printed = capsys.readouterr().out.splitlines()
        assert set(re.findall(r"print\(.*\)  # (.*)", code)) <= set(printed)
    for line in "".join(blocks(page, "sh")).replace("\\\n", "").splitlines():
        piped = ""
        for command in line.removeprefix("./in-venv ").split(" | ") if "nmt-align " in line else ():
            (tmp_path / "piped").write_text(piped)
            run = cli(*("piped" if word == "-" else word for word in shlex.split(command, comments=True)[1:]))
            assert run.code == int("pairs have findings:" in run.err), run.err
            piped = run.out


@pytest.mark.slow
@pytest.mark.parametrize(("example", "machines"), [(0, 1), (1, 2)])
def test_the_launch_commands(cli, tmp_path, example, machines):
    """With two CPU processes on loopback. Each machine has a folder of its own."""
    line = blocks(ROOT / "docs/scale.md", "text")[0].replace("\\\n", "").splitlines()[example]
    launch, arguments = (shlex.split(part) for part in line.removeprefix("accelerate").split("-m hf_nmt_align"))
    corpus = "".join(f"a{k % 7} b{k % 5} ||| x{k % 7} y{k % 3}\n" for k in range(100))
    with socket.create_server(("127.0.0.1", 0)) as server:
        smaller = ["--num_processes=2", "--main_process_ip=127.0.0.1", f"--main_process_port={server.getsockname()[1]}"]
    runs = []
    for rank in range(machines):
        folder = shutil.copytree(ROOT / "hub_configs", tmp_path / f"{rank}/hub_configs").parent
        (folder / "corpus.txt").write_text(corpus)
        filled = [{"R": str(rank), "ADDRESS": "127.0.0.1"}.get(word, word) for word in launch]
        command = [*filled, *smaller, "-m", "hf_nmt_align", *arguments, "--method", "pmi"]
        environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo", "PYTHONPATH": str(ROOT)}
        runs.append(
            subprocess.Popen(
                [sys.executable, "-m", "accelerate.commands.accelerate_cli", *command], cwd=folder, env=environment
            )
        )
    assert [run.wait(300) for run in runs] == [0] * machines
    alone = cli(arguments[0], tmp_path / "0/corpus.txt", "--method", "pmi").out
    assert alone and [path.read_text() for path in tmp_path.glob(f"*/{arguments[-1]}")] == [alone]
