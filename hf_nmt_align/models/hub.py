"""Push a saved model or head to the Hub, without harming what its repository already holds."""

import logging
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..core.errors import AlignmentError
from .card import inherit_licence
from .saving import ADAPTER, ADAPTER_FILES, REPLACED, refuse_other_kind

logger = logging.getLogger(__name__)


def push(
    repo_id: str,
    save: Callable[[Path, str], None],
    kind: str,
    *,
    commit_message: str | None = None,
    token: str | bool | None = None,
    revision: str | None = None,
    private: bool | None = None,
    **upload_options: Any,
) -> Any:
    """Upload what `save(folder, repository name)` writes. The folder starts with the repository's card, if any."""
    from huggingface_hub import HfApi

    api = HfApi(token=token)
    repo_id = api.create_repo(repo_id, private=private, exist_ok=True).repo_id
    if revision is not None and not revision.startswith("refs/pr"):
        api.create_branch(repo_id, branch=revision, exist_ok=True)
    files = api.list_repo_files(repo_id, revision=revision)
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        for name in {"README.md", "config.json"}.intersection(files):
            try:
                # With `force_download`, a failure is raised. Otherwise an outdated copy from the cache would stand in.
                shutil.copyfile(
                    api.hf_hub_download(repo_id, name, revision=revision, force_download=True), folder / name
                )
            except (OSError, ValueError) as error:
                cause = str(error.__cause__ or error).strip().splitlines()[0]
                raise AlignmentError(
                    f"Nothing was pushed, as {name} of {repo_id} could not be read: {cause}"
                ) from error
        refuse_other_kind(folder, kind, repo_id, files)
        (folder / "config.json").unlink(missing_ok=True)
        save(folder, repo_id)
        _add_licence_of_base(folder / "README.md", api)
        return api.upload_folder(
            repo_id=repo_id,
            folder_path=folder,
            commit_message=commit_message,
            revision=revision,
            delete_patterns=None if kind == ADAPTER else [*REPLACED, *ADAPTER_FILES],
            **upload_options,
        )


def _add_licence_of_base(path: Path, api: Any) -> None:
    """Give a card that has no licence that of its base model, since the base's terms bind any copy."""
    from huggingface_hub import ModelCard
    from huggingface_hub.errors import RemoteEntryNotFoundError

    card = ModelCard.load(path)
    if card.data.license or not isinstance(base := card.data.base_model, str):
        return
    try:
        inherit_licence(card.data, ModelCard.load(Path(api.hf_hub_download(base, "README.md"))).data)
    except RemoteEntryNotFoundError:
        return
    except (OSError, ValueError):
        logger.warning("Could not read the licence of %s, so the card names none. Give one as `license=`.", base)
    card.save(path)
