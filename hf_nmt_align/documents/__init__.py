"""Whole documents: split them into sentences, pair those, and link the words of each group."""
