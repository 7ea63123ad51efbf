"""What a corpus says of its words, in the form in which a link head's corrector reads it."""
