"""Adapting an aligner to the user's pairs while its model stays frozen."""
