"""Model adapters: the only code that knows how one model family differs from another."""
