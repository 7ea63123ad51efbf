"""
The links of the README and the manual lead somewhere, and their examples run and print what they say.

A page's `python` and `sh` blocks run in order, in one folder and one namespace. A comment after a `print`, or on a line
of its own under a command, is a line that it prints. `shell` blocks hold launch commands, which run in real processes.
"""

import io
import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from hf_nmt_align import Aligner

from .conftest import ROOT, T5_SMALL

PAGES = [ROOT / "README.md", *sorted(page for page in (ROOT / "docs").glob("*.md") if page.name != "api.md")]
OTHER_PAGES = [ROOT / "CONTRIBUTING.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("[!.]*/README.md"))]
BLOCK = re.compile(r"```(\w+)\n(.*?)```", re.DOTALL)


def name_of(page):
    return str(page.relative_to(ROOT))


def blocks(page):
    """Return each block's language and code, with continued lines joined."""
    return BLOCK.findall(page.read_text(encoding="utf-8").replace("\\\n", ""))


def prose(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, *OTHER_PAGES], ids=name_of)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r'(?:\]\(|src=")(?!https?:)([^)"#]*)#?([^)"]*)', prose(page)):
        target = page.parent / name if name else page
        assert target.exists() and (not anchor or anchor in anchors(target)), (name, anchor)


def test_the_pages_that_the_code_names_exist():
    for path in (ROOT / "hf_nmt_align").rglob("*.py"):
        for name in re.findall(r"docs/\w+\.md", path.read_text(encoding="utf-8")):
            assert ROOT / name in PAGES, (path, name)


def run_line(line, cli, monkeypatch):
    """Run a line of a shell in this process, and return the lines that it prints."""
    line = line.removeprefix("./in-venv ").replace("accelerate launch -m hf_nmt_align", "nmt-align")
    printed = ""
    for command in line.split(" | "):
        program, *arguments = shlex.split(command)
        if program == "echo":
            printed = " ".join(arguments) + "\n"
        elif program != "pytest":
            assert program == "nmt-align", line
            monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(printed.encode())))
            run = cli(*arguments)
            assert run.code == int("of them fail the check" in run.err), (line, run.err)
            printed = run.out
    return printed.splitlines()


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_the_examples_print_what_they_say(page, cli, capsys, monkeypatch, in_a_clone):
    # Nothing may reach the Hub. tests/engine/test_push.py pushes to a stand-in server.
    monkeypatch.setattr(Aligner, "push_to_hub", lambda aligner, name, **_: aligner.save(Path("hub", name)))
    namespace = {}
    for language, code in blocks(page):
        if language == "python":
            exec(code, namespace)
            printed = capsys.readouterr().out.splitlines()
            assert set(re.findall(r"print\(.*\)  # (.*)", code)) <= set(printed)
        elif language == "sh":
            for line in code.splitlines():
                if not line.startswith("#"):
                    printed = run_line(line, cli, monkeypatch)
                elif line != "# ...":
                    assert line.removeprefix("# ") in printed


def launch_commands():
    shells = [code for page in PAGES for language, code in blocks(page) if language == "shell"]
    return "".join(shells).splitlines()


def launch(launcher, arguments, tmp_path):
    """Run two CPU processes on loopback. If they stand for two machines, each has a folder of its own."""
    machines = 2 if "--machine_rank" in launcher else 1
    with socket.create_server(("127.0.0.1", 0)) as server:
        smaller = ["--num_processes=2", "--main_process_ip=127.0.0.1", f"--main_process_port={server.getsockname()[1]}"]
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo", "PYTHONPATH": str(ROOT)}
    runs = []
    for rank in range(machines):
        folder = shutil.copytree(ROOT / "hub_configs", tmp_path / f"{rank}/hub_configs").parent
        shutil.copy(tmp_path / "corpus.txt", folder)
        filled = [{"R": str(rank), "ADDRESS": "127.0.0.1"}.get(word, word) for word in launcher]
        command = ["-m", "accelerate.commands.accelerate_cli", *filled, *smaller, "-m", "hf_nmt_align", *arguments]
        runs.append(subprocess.Popen([sys.executable, *command], cwd=folder, env=environment))
    assert [run.wait(300) for run in runs] == [0] * machines


@pytest.mark.slow
@pytest.mark.parametrize("line", launch_commands(), ids=lambda line: line.split("hf_nmt_align")[1].split()[0])
def test_a_launch_command(line, cli, marian, tmp_path):
    """With a tiny model or none, to be quick."""
    line = line.removeprefix("accelerate").replace(T5_SMALL, str(marian))
    launcher, arguments = (shlex.split(part) for part in line.split("-m hf_nmt_align"))
    corpus, output = tmp_path / "corpus.txt", arguments[arguments.index("-o") + 1]
    pairs = [f"a{k % 7} b{k % 5} ||| x{k % 7} y{k % 3}" for k in range(100)]
    if arguments[0] == "train":
        corpus.write_text("".join(f"{pair} ||| 0-0\n" for pair in pairs[:8]))
        launch(launcher, arguments, tmp_path)
        assert cli("align", corpus, "--model", tmp_path / "0" / output).code == 0
    else:
        corpus.write_text("".join(f"{pair}\n" for pair in pairs))
        launch(launcher, [*arguments, "--method", "pmi"], tmp_path)
        alone = cli(arguments[0], corpus, "--method", "pmi").out
        assert alone and [path.read_text() for path in tmp_path.glob(f"*/{output}")] == [alone]
