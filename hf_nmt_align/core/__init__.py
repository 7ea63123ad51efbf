"""Plain types and arithmetic: sentences, links and results. Nothing here knows about files or models."""
