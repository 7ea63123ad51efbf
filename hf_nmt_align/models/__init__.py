"""The `Model`, which loads and saves, and the only code that knows how one model family differs from another."""
