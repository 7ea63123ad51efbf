"""Learn from the corpus that is to be aligned, and tell when that is needed."""
