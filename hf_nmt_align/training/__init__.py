"""Training a translation model with prior alignments."""
