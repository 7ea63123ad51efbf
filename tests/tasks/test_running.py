"""Long runs: kills, full disks, closed pipes and several processes."""

import bz2
import errno
import gzip
import lzma
import os
import random
import signal
import socket
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest
from filelock import FileLock

from hf_nmt_align.aligner import Aligner
from hf_nmt_align.io import resume
from hf_nmt_align.linker import GivenLinks

from ..conftest import ROOT, slow_except

WORDS = ["the", "door", "green", "is", "open", "la", "porte", "verte"]


@pytest.fixture
def pairs(write):
    generator = random.Random(0)
    sides = [" ".join(generator.choices(WORDS, k=generator.randint(1, 9))) for _ in range(200)]
    lines = [f"{source} ||| {target} ||| 0-0\n" for source, target in zip(sides[::2], sides[1::2], strict=True)]
    lines[10] = lines[70] = "broken\n"
    return write("pairs", "".join(lines))


@pytest.fixture
def interrupt(monkeypatch):
    """Counts the pairs that get aligned, and presses Ctrl-C once, in the third window."""
    sizes = []

    def counting(align):
        def counted(self, items, progress=None):
            sizes.append(len(items))
            if len(sizes) == 3:
                raise KeyboardInterrupt
            return align(self, items, progress)

        return counted

    for linker in (Aligner, GivenLinks):
        monkeypatch.setattr(linker, "align_window", counting(linker.align_window))
    return sizes


def names(folder):
    return {path.name for path in folder.iterdir()} - {"pairs"}


@pytest.mark.parametrize("command", slow_except([["align", "--format", "jsonl"], ["explain"], ["filter"]], ["filter"]))
def test_a_stopped_run_goes_on_to_the_same_output(cli, pairs, marian, tmp_path, interrupt, command):
    arguments, output = (*command, pairs, "--model", marian), tmp_path / "out"
    stopped = cli(*arguments, "-o", output)
    assert stopped.code == 130 and "Traceback" not in stopped.err
    assert names(tmp_path) == {"out.partial", "out.partial.json"}
    with (tmp_path / "out.partial").open("a") as partial:
        partial.write("half a li")

    resumed = cli(*arguments, "-o", output)
    assert "after 64 pairs" in resumed.err and "2 of 100 pairs were bad" in resumed.err
    assert sum(interrupt[3:]) == 36 and names(tmp_path) == {"out"}
    assert output.read_text() == cli(*arguments).out != ""


@pytest.mark.parametrize(
    ("command", "name"),
    [(["lexicon"], "out.tsv"), (["view", "--max-pairs", 90], "out.html"), (["check"], "out.html")],
)
def test_a_stopped_dictionary_or_page_goes_on_too(cli, pairs, marian, tmp_path, interrupt, command, name):
    arguments = *command, pairs, "--model", marian, "-o"
    assert cli(*arguments, tmp_path / name).code == 130
    assert "after 64 pairs" in cli(*arguments, tmp_path / name).err and names(tmp_path) == {name}
    cli(*arguments, tmp_path / f"whole.{name}")
    assert (tmp_path / name).read_text() == (tmp_path / f"whole.{name}").read_text() != ""


@pytest.mark.slow
def test_other_input_or_settings_are_refused_and_cost_nothing(
    cli, refused, pairs, marian, tiny_folder, tmp_path, interrupt
):
    arguments = "align", pairs, "-o", tmp_path / "out", "--model"
    cli(*arguments, marian)
    saved = (tmp_path / "out.partial").read_text()
    others = {"threshold": [marian, "--threshold", 0.1], "format": [marian, "--format", "jsonl"]}
    for name, other in (others | {"model": [tiny_folder("bart")]}).items():
        message = refused(*arguments, *other)
        assert f"differs in its {name}" in message and "--restart" in message
    assert "its input" in refused(*arguments, marian, "--raw")
    Path(pairs).write_text(Path(pairs).read_text().replace("door", "open"))
    assert "its input" in refused(*arguments, marian)
    assert (tmp_path / "out.partial").read_text() == saved
    assert cli(*arguments, marian, "--restart").code == 0 and names(tmp_path) == {"out"}


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("out.partial", "", "cut short"),
        ("out.partial", "another run's text\n" * 999, "changed"),
        ("out.partial.json", "{", "damaged"),
        ("out.partial.json", '{"format_version": 2}', "newer"),
    ],
    ids=range(4),
)
def test_damaged_work_is_not_resumed(cli, refused, pairs, tmp_path, interrupt, file, content, cause):
    arguments = "filter", pairs, "--min-score", 0, "-o", tmp_path / "out"
    cli(*arguments)
    (tmp_path / file).write_text(content)
    assert cause in refused(*arguments) and "out" not in names(tmp_path)


@pytest.mark.parametrize("writes", slow_except(range(1, 16), 4, 5, 6))
def test_a_full_disk_loses_nothing_at_any_write(cli, pairs, tmp_path, monkeypatch, writes):
    append, calls = resume._append, count(1)

    def failing(path, text):
        if next(calls) == writes:
            append(path, text[: len(text) // 2])
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return append(path, text)

    monkeypatch.setattr(resume, "_append", failing)
    arguments = "filter", pairs, "--min-score", 0.2, "--dropped", tmp_path / "dropped"
    failed = cli(*arguments, "-o", tmp_path / "out")
    assert f"No space left on device. The first {min(32 * ((writes - 1) // 3), 100)} pairs are safe" in failed.err
    assert failed.code == 1 and not {"out", "dropped"} & names(tmp_path)
    assert cli(*arguments, "-o", tmp_path / "out").code == 0
    written = [(tmp_path / name).read_text() for name in ("out", "dropped")]
    assert written == [cli(*arguments).out, (tmp_path / "dropped").read_text()]
    assert all(written) and "".join(written).count("\n") == 100


def test_a_kill_between_two_renames(cli, pairs, tmp_path, monkeypatch):
    arguments, replace = ("filter", pairs, "--dropped", tmp_path / "dropped", "-o", tmp_path / "out"), Path.replace

    def killed(path, target):
        if target.name == "out":
            raise KeyboardInterrupt
        return replace(path, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", killed)
        assert cli(*arguments).code == 130
    assert cli(*arguments).code == 0
    assert sum((tmp_path / name).read_text().count("\n") for name in ("out", "dropped")) == 100


def test_two_runs_cannot_write_one_file(refused, pairs, tmp_path):
    with FileLock(tmp_path / "out.partial.lock"):
        assert "Another run is writing" in refused("filter", pairs, "-o", tmp_path / "out")


@pytest.mark.slow
def test_a_closed_pipe_ends_quietly(write):
    pairs = write("pairs", "a ||| x ||| 0-0\n" * 10_000)
    command = [sys.executable, "-m", "hf_nmt_align", "filter", pairs, "--links", pairs]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, cwd=ROOT) as process:
        assert process.stdout.readline() == b"a ||| x ||| 0-0\n"
        process.stdout.close()
        assert process.stderr.read() == b""


@pytest.mark.slow
def test_two_processes_share_the_work_and_write_what_one_does(cli, pairs, marian, tmp_path, interrupt):
    arguments = ["align", pairs, "--model", marian, "--device", "cpu", "--format", "jsonl"]
    cli(*arguments, "-o", tmp_path / "out")  # one process starts, and two finish
    script = tmp_path / "counting.py"
    script.write_text(
        "import os\nfrom hf_nmt_align import Aligner\nfrom hf_nmt_align.cli.main import main\n"
        "align = Aligner.align_window\n"
        "def counted(self, items, progress):\n"
        "    print(f\"process {os.environ['RANK']} has {len(items)};\", flush=True)\n"
        "    return align(self, items, progress)\n"
        "Aligner.align_window = counted\nmain()\n"
    )
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = str(server.getsockname()[1])
    launch = [sys.executable, "-m", "accelerate.commands.launch", "--multi_gpu", "--num_processes", "2"]
    run = subprocess.run(
        [
            *launch,
            "--main_process_ip",
            "127.0.0.1",
            "--main_process_port",
            port,
            script,
            *arguments,
            "-o",
            tmp_path / "out",
        ],
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo", "PYTHONPATH": str(ROOT)},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stderr
    assert "process 0 has 32;" in run.stdout and "process 1 has 4;" in run.stdout
    assert run.stderr.count("line 71") == 1
    assert (tmp_path / "out").read_text() == cli(*arguments).out


@pytest.mark.slow
def test_a_launched_script_that_runs_the_command_works_alone(pairs):
    command = [sys.executable, "-m", "hf_nmt_align", "filter", pairs, "--min-score", "0"]
    run = subprocess.run(
        [sys.executable, "-c", "import subprocess, sys; subprocess.run(sys.argv[1:], timeout=60)", *command],
        env=os.environ | {"RANK": "1", "LOCAL_RANK": "1", "WORLD_SIZE": "2"},
        capture_output=True,
        cwd=ROOT,
    )
    assert run.stdout.count(b"\n") == 98


@pytest.mark.parametrize("command", ["filter", "lexicon"])
@pytest.mark.parametrize(("name", "codec"), [("out.gz", gzip), ("out.bz2", bz2), ("out.xz", lzma)])
def test_an_output_is_compressed_by_its_name_and_keeps_its_permissions(cli, pairs, tmp_path, command, name, codec):
    (output := tmp_path / name).touch(0o600)
    cli(command, pairs, "-o", output)
    assert codec.decompress(output.read_bytes()).decode() == cli(command, pairs).out != ""
    assert output.stat().st_mode & 0o777 == 0o600


def test_an_outputs_name_fits_its_content(cli, refused, pairs, tmp_path):
    for command, name in (("filter", "a.tsv"), ("filter", "a.xlsx"), ("lexicon", "a.csv.gz")):
        assert "would be misread" in refused(command, pairs, "-o", tmp_path / name)
    assert not names(tmp_path)
    cli("lexicon", pairs, "-o", tmp_path / "a.jsonl.gz")
    assert gzip.decompress((tmp_path / "a.jsonl.gz").read_bytes()).startswith(b'{"source"')


def during_the_second_window(monkeypatch, event):
    align, windows = GivenLinks.align_window, count(1)

    def disturbed(*arguments):
        if next(windows) == 2:
            event()
        return align(*arguments)

    monkeypatch.setattr(GivenLinks, "align_window", disturbed)


@pytest.mark.parametrize("name", ["out.partial", "pairs"])
def test_a_file_that_changes_during_the_run(cli, pairs, tmp_path, monkeypatch, name):
    path = tmp_path / name
    during_the_second_window(monkeypatch, lambda: path.write_text(path.read_text().replace("door", "gates")))
    run = cli("filter", pairs, "--min-score", 0, "-o", tmp_path / "out")
    assert run.code == 1 and "changed during the run" in run.err and "out" not in names(tmp_path)


def test_sigterm_leaves_nothing_of_a_run_that_cannot_resume(cli, pairs, tmp_path, monkeypatch):
    during_the_second_window(monkeypatch, lambda: signal.raise_signal(signal.SIGTERM))
    run = cli("filter", pairs, "-o", tmp_path / "out", "--dropped", os.devnull)
    assert run.code == 143 and "cannot be resumed" in run.err and not names(tmp_path)


def test_a_descriptor_is_appended_to(cli, write):
    with Path(write("log", "earlier\n")).open("a") as log:
        cli("filter", write("a", "a ||| x ||| 0-0\n"), "-o", f"/dev/fd/{log.fileno()}")
    assert Path(log.name).read_text() == "earlier\na ||| x ||| 0-0\n"


def test_a_datasets_own_file_is_not_overwritten(cli, refused, write, tmp_path):
    table = write("train.csv", "source,target,score\nnull,NA,0.5\n")
    write("test.csv", "source,target,score\na,x,\n")
    assert "overwrite the input" in refused("align", tmp_path, "--method", "pmi", "--split", "train", "-o", table)
    assert cli("align", tmp_path, "--method", "pmi", "--split", "train").lines == ["0-0"]


def test_under_a_launcher_one_process_runs_a_command_that_is_not_shared(cli, refused, pairs, monkeypatch):
    for name, value in {"RANK": "1", "LOCAL_RANK": "1", "WORLD_SIZE": "2"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.delenv("MASTER_ADDR", raising=False)
    run = cli("silver", pairs)
    assert (run.code, run.out) == (0, "")
    assert "cannot join the others" in refused("filter", pairs)


def test_the_partial_file_may_not_be_an_input(refused, write, tmp_path):
    assert "overwrite the input" in refused("filter", write("out.partial", "a ||| x ||| 0-0\n"), "-o", tmp_path / "out")
    assert (tmp_path / "out.partial").read_text() == "a ||| x ||| 0-0\n"
