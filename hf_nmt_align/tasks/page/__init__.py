"""The HTML page that `view`, `check`, `explain` and notebooks share."""
