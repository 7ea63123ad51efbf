"""Notice a saved model that was not copied whole. transformers would load it, and its links would be wrong."""

from pathlib import Path

from ..core.errors import AlignmentError

_TAIL = 20  # the last twentieth of a matrix. A few rows of zeros are usual, for padding


def damaged(name: object, fault: str) -> AlignmentError:
    return AlignmentError(f"The model in {name} is damaged: {fault}. Copy or save it again.")


def require_whole_weights(folder: Path) -> None:
    """Raise if a file ends in zeros, as one does whose space was reserved and never filled."""
    from safetensors import safe_open

    for path in folder.glob("model*.safetensors"):
        with safe_open(path, "pt") as file:
            slices = [file.get_slice(name) for name in file.offset_keys()]
            matrix = next((tensor for tensor in reversed(slices) if len(tensor.get_shape()) == 2), None)
            if matrix is None or (rows := matrix.get_shape()[0]) < 2:
                continue
            first = rows - max(2, rows // _TAIL)
            if not matrix[first : first + 1].any() and not matrix[rows - 1 :].any():
                raise damaged(folder, f"{path.name} ends in zeros")


def require_tokenizer_files(folder: Path) -> None:
    """Without its config a tokenizer may be of another class, or change the case of letters."""
    if not (folder / "tokenizer_config.json").is_file():
        raise damaged(folder, "it has no tokenizer_config.json")
