"""Every analysis of "On the Relationship between Neural Machine Translation and Word Alignment", on any model."""
