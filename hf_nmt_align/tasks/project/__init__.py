"""Carry tags and labels into a translation. Nothing here imports torch or transformers."""
