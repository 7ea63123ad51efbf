"""Run every example in the manual of an earlier commit on this checkout, and list those that fail."""

import contextlib
import doctest
import io
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from earlier import RELEASE, ROOT

from hf_nmt_align.cli.main import main

IMPORTS = "from pathlib import Path\nfrom transformers import pipeline\nfrom hf_nmt_align import *"

#: A part of each example whose result has changed on purpose. CHANGELOG.md has its upgrade step.
CHANGED = ["# CFT 2 0", "['before_eval_bleu', "]


def released(*arguments: str) -> str:
    return subprocess.run(["git", *arguments], cwd=ROOT, capture_output=True, text=True, check=True).stdout


def examples(page: str) -> Iterator[tuple[str, str]]:
    """Yield the language and the code of each example. A command is an example by itself."""
    for language, code in re.findall(
        r"```(python|pycon|sh)\n(.*?)```", released("show", f"{RELEASE}:{page}"), re.DOTALL
    ):
        if language != "sh":
            yield language, code
            continue
        lines = code.replace("\\\n", "").splitlines()
        yield from (("sh", line.removeprefix("./in-venv ")) for line in lines if "nmt-align " in line)


def output_of(command: str) -> str:
    """Run a pipe of commands in this process, which saves importing torch for each."""
    printed = ""
    for step in command.split(" | "):
        Path("piped").write_text(printed)
        arguments = ["piped" if word == "-" else word for word in shlex.split(step, comments=True)[1:]]
        with tempfile.TemporaryFile("w+", encoding="utf-8") as stream, contextlib.redirect_stdout(stream):
            try:
                main(arguments)
            except SystemExit as stop:
                if (stop.code or 0) > (arguments[0] == "check"):  # whose status 1 reports a finding
                    raise RuntimeError(f"exit status {stop.code}") from None
            stream.seek(0)
            printed = stream.read()
    return printed


def run(language: str, code: str) -> None:
    """Raise if the example fails, or does not print what it says."""
    printed = io.StringIO()
    if language == "sh":
        output_of(code)
    elif language == "python":
        with contextlib.redirect_stdout(printed):
            exec(code, {})
        if missing := set(re.findall(r"print\(.*\)  # (.*)", code)) - set(printed.getvalue().splitlines()):
            raise RuntimeError(f"did not print {missing}")
    else:
        names: dict[str, object] = {}
        exec(IMPORTS, names)
        test = doctest.DocTestParser().get_doctest(code, names, "example", None, 0)
        if doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test, out=printed.write).failed:
            raise RuntimeError(printed.getvalue())


if __name__ == "__main__":
    pages = ["README.md", *released("ls-tree", "--name-only", RELEASE, "docs/").split()]
    total = failed = 0
    for page in (page for page in pages if page.endswith(".md")):
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            shutil.copytree(ROOT / "examples", "examples")
            for language, code in examples(page):
                total += 1
                try:
                    run(language, code)
                except Exception as error:
                    failed += not any(part in code for part in CHANGED)
                    print(f"{page}:\n{code}\n-> {error}\n", flush=True)
    print(f"{total - failed} of {total} examples of {RELEASE} run, or have an upgrade step.")
    sys.exit(bool(failed))
