"""The small networks that are fitted on a frozen model, what they read, and the two that we ship."""
