"""What each feature of a group of sentences adds to its score. `benchmarks/tune_pairing.py` chooses the values."""

# With spelling alone, with sentence vectors, and with those and matching words.
_WEIGHTS = {
    "alone": (0.11, -0.11, 0.05),
    "length alone": (-1.66, -0.23, 0.1),
    "alone though complete": (0.0, 0.0, -0.64),
    "group": (1.19, 1.08, 1.14),
    "one to one": (0.35, -0.47, -0.36),
    "more sentences": (-0.84, -0.26, -0.48),
    "more on both sides": (-0.4, -0.71, -0.68),
    "cosine": (1.85, 4.93, 3.29),
    "cosine of more": (1.95, 1.9, 0.67),
    "members": (3.8, 3.71, 1.53),
    "weakest member": (0.76, 2.5, 1.62),
    "length": (-1.98, -1.29, -1.21),
    "full stops inside": (-0.19, -0.21, -0.02),
    "marks alike": (4.07, 1.53, 1.46),
    "shares": (0.0, 0.0, 1.34),
    "clear shares": (0.0, 0.0, 0.76),
    "matches": (0.0, 0.0, 1.1),
    "paragraphs inside": (-1.0, -1.0, -1.0),  # set by hand, since the development sets have no paragraphs
}
BY_SPELLING, BY_VECTORS, WITH_WORDS = ({name: row[k] for name, row in _WEIGHTS.items()} for k in range(3))
