"""From files and datasets to sentence pairs. Nothing here imports torch or transformers."""
