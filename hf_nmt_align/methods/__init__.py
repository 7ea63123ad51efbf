"""The methods. Each is a `Scorer`, which turns a batch into scores of (pairs, target words, source words)."""
