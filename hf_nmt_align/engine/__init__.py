"""The `Aligner`: it loads a checkpoint, runs a method over pairs, and saves the result."""
