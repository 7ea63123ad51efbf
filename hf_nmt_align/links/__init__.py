"""Link arithmetic and link file formats. Nothing here imports torch or transformers."""
