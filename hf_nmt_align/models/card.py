"""Write the model card. Our section sits between two markers, so the owner's text around it survives a new save."""

import html
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from yaml import YAMLError

from ..core.languages import iso_code
from ..core.settings import AlignmentSettings
from .saving import SHIM_FILE

_START, _END = "<!-- hf-nmt-align: start -->", "<!-- hf-nmt-align: end -->"
_SCORES_NOTE = (
    "AER is in percent, and lower is better. It is measured against the links that were given or, with `silver` in its "
    "name, against automatic ones. Any BLEU is lowercased."
)
_COUNTS_NOTE = (
    "It holds counts of the words of {:,} sentence pairs, by hash. They include no sentence, but they show whether a "
    "given word, or two together, occurred in that text."
)


def write_card(
    folder: Path,
    name: str,
    settings: AlignmentSettings,
    *,
    base_model: str = "",
    usual_licence: str | None = None,
    counted_pairs: int = 0,
    training: Mapping[str, Any] | None = None,
    scores: Mapping[str, float] | None = None,
    metadata: Mapping[str, Any] | None = None,
) -> None:
    """Add or update our section of the README.md in `folder`. `name` is what a user passes as `model=`."""
    from huggingface_hub import ModelCard

    parts = [
        "## Word alignment",
        "This model aligns words with the `hf-nmt-align` package, by the settings below.",
        _snippet(name, shim=(folder / SHIM_FILE).exists()),
        _table("Setting", settings.to_config()),
    ]
    if counted_pairs:
        parts.append(_COUNTS_NOTE.format(counted_pairs))
    if scores:
        parts += ["### Scores", _table("Score", {key: round(value, 2) for key, value in scores.items()}), _SCORES_NOTE]
    if training:
        parts += ["### Training", _table("Option", training)]
    section = "\n\n".join([_START, *parts, _END])

    path = folder / "README.md"
    existing = path.read_text(encoding="utf-8-sig") if path.exists() else "---\nlibrary_name: transformers\n---\n"
    card = ModelCard(existing)
    text, found = re.subn(f"{_START}.*{_END}", lambda _: section, card.text, flags=re.DOTALL)
    card.text = text if found else f"{card.text.rstrip()}\n\n{section}\n"
    card.data["license"] = card.data.get("license") or usual_licence
    _add_metadata(card.data, settings, base_model, name, metadata or {})
    card.save(path)


def _add_metadata(data: Any, settings: AlignmentSettings, base_model: str, name: str, given: Mapping[str, Any]) -> None:
    for key, value in given.items():
        if value is not None:
            data[key] = value
    tags = [data.tags] if isinstance(data.tags, str) else data.tags or []
    data.tags = list(dict.fromkeys([*tags, "word-alignment", "hf-nmt-align"]))
    languages = [iso_code(code) for code in (settings.src_lang, settings.tgt_lang) if code]
    data.language = data.language or [code for code in languages if code] or None
    if base_model and (path := Path(base_model, "README.md")).is_file():
        from huggingface_hub import ModelCard

        with suppress(ValueError, YAMLError):  # a folder's README need not be a valid card
            base: Any = ModelCard(path.read_text(encoding="utf-8-sig")).data
            inherit_licence(data, base)
            data.base_model = data.base_model or (None if base.base_model == name else base.base_model)
    # The Hub accepts only a repository name as `base_model`, and a local path should stay private.
    elif re.fullmatch(r"[\w.-]+/[\w.-]+", base_model) and not Path(base_model).exists() and base_model != name:
        data.base_model = data.base_model or base_model


def inherit_licence(data: Any, base: Any) -> None:
    """Copy the licence in one card's metadata, `base`, to another's, unless that has its own."""
    if not data.license:
        data.license, data.license_name, data.license_link = base.license, base.license_name, base.license_link


def _snippet(name: str, shim: bool) -> str:
    return (
        "```python\n" + ("" if shim else "import hf_nmt_align\n") + "from transformers import pipeline\n\n"
        f'align = pipeline("word-alignment", model={json.dumps(name)}{", trust_remote_code=True" if shim else ""})\n'
        'print(align({"source": "A sentence.", "target": "Its translation."})["links"])\n'
        "```"
    )


def _table(heading: str, rows: Mapping[str, Any]) -> str:
    def cell(value: Any) -> str:
        return re.sub(r"([|\\`*\[\]])", r"\\\1", html.escape(" ".join(str(value).split()), quote=False))

    return "\n".join([f"| {heading} | Value |", "|---|---|", *(f"| {cell(k)} | {cell(v)} |" for k, v in rows.items())])
