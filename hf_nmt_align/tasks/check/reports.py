"""Write findings for a person at a terminal, or as SARIF or JUnit for a build server."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import quote
from xml.etree import ElementTree

from ... import __version__
from ...core.findings import KINDS, Finding, is_at_least

#: A pair's `file`, `line`, any `id`, and either its `source`, `target` and `findings`, or an `error`.
Row = Mapping[str, Any]

_SHOWN_CHARACTERS = 500
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_UNCHECKED = "unchecked"


def _printable(text: str) -> str:
    """Shorten a text, and blank out the control characters that a terminal would obey."""
    start = "".join(letter if letter.isprintable() or letter > "\xff" else " " for letter in text[:_SHOWN_CHARACTERS])
    return f"{start}…" if len(text) > _SHOWN_CHARACTERS else start


def _sentence(finding: Row) -> str:
    return _printable(str(Finding.of(finding)))


def _sides(row: Row) -> list[str]:
    return [f"{side}: {_printable(row[side])}" for side in ("source", "target")]


def described(row: Row) -> list[str]:
    """Return the lines that show a pair and its findings."""
    lines = _sides(row)
    for finding in row["findings"]:
        where = f"{finding['file']}, line {finding['line']}: " * (finding["line"] != row["line"])
        lines.append(f"- {where}{_sentence(finding)} ({finding['severity']}, {finding['score']:.2f})")
    return lines


def write_sarif(rows: Iterable[Row], fail_on: str, stream: BinaryIO) -> None:
    """A finding that fails the build is an error, and any other a warning or, if it is minor, a note."""
    results = []
    for row in rows:
        if "error" in row:
            results.append(_sarif_result(_UNCHECKED, "error", row["error"], row))
        for finding in row.get("findings", ()):
            severity = finding["severity"]
            level = "error" if is_at_least(severity, fail_on) else "note" if severity == "minor" else "warning"
            result = _sarif_result(finding["kind"], level, "\n".join([_sentence(finding), *_sides(row)]), finding)
            results.append(result | {"properties": {"severity": severity, "score": finding["score"]}})
    meanings = KINDS | {_UNCHECKED: "The pair could not be checked."}
    rules = [{"id": kind, "shortDescription": {"text": meaning}} for kind, meaning in meanings.items()]
    run = {"tool": {"driver": {"name": "nmt-align", "version": __version__, "rules": rules}}, "results": results}
    log = {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
    stream.write(f"{json.dumps(log, ensure_ascii=False, indent=1)}\n".encode())


def _sarif_result(rule: str, level: str, message: str, place: Row) -> dict[str, Any]:
    path = Path(os.path.abspath(place["file"]))  # noqa: PTH100 (`resolve` would follow links out of the repository)
    uri = quote(path.relative_to(Path.cwd()).as_posix()) if path.is_relative_to(Path.cwd()) else path.as_uri()
    location = {"artifactLocation": {"uri": uri}, "region": {"startLine": place["line"]}}
    # SARIF would read `[a](b)` as a link.
    text = re.sub(r"[\\\[\]]", r"\\\g<0>", message) if "](" in message else message
    return {"ruleId": rule, "level": level, "message": {"text": text}, "locations": [{"physicalLocation": location}]}


def write_junit(rows: Iterable[Row], fail_on: str, stream: BinaryIO) -> None:
    """A file is a suite, and a pair a test."""
    root = ElementTree.Element("testsuites", name="nmt-align check")
    for file, own in groupby(rows, itemgetter("file")):
        suite = ElementTree.SubElement(root, "testsuite", name=file)
        suite.extend([_test_case(row, fail_on) for row in own])
    for element in (root, *root):
        for attribute, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error")):
            element.set(attribute, str(len(element.findall(f".//{tag}"))))
    ElementTree.indent(root)
    text = _NOT_IN_XML.sub("\ufffd", ElementTree.tostring(root, "unicode"))
    stream.write(f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'.encode())


def _test_case(row: Row, fail_on: str) -> ElementTree.Element:
    name = f"line {row['line']}" + (f": {row['id']:.80}" if row.get("id") else "")
    name += "" if row.get("plural_form") is None else f" [{row['plural_form']}]"
    case = ElementTree.Element("testcase", classname=row["file"], name=name, file=row["file"], line=str(row["line"]))
    failing = [finding for finding in row.get("findings", ()) if is_at_least(finding["severity"], fail_on)]
    if "error" in row:
        ElementTree.SubElement(case, "error", message=row["error"])
    elif failing:
        failure = ElementTree.SubElement(case, "failure", type=failing[0]["kind"], message=_sentence(failing[0]))
        failure.text = "\n".join(described(row))
    elif row["findings"]:
        ElementTree.SubElement(case, "system-out").text = "\n".join(described(row))
    return case
