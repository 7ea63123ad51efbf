"""Checkpoints that carry their alignment settings, on disk and on the Hub."""
