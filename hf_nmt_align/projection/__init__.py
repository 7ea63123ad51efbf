"""Find where a span or a tag of the source belongs in its translation, given their links."""
