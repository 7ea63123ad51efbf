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
    # The development sets have no paragraphs, blocks or times, so these are not fitted.
    "paragraphs inside": (-1.0, -1.0, -1.0),
    "blocks inside": (-3.0, -3.0, -3.0),
    "kinds differ": (-2.0, -2.0, -2.0),
    "in time": (3.0, 2.0, 2.0),
}
BY_SPELLING, BY_VECTORS, WITH_WORDS = ({name: row[k] for name, row in _WEIGHTS.items()} for k in range(3))

# The same three for groups of fragments, by which `cutting.py` chooses where sentences end.
_CUT_WEIGHTS = {
    "alone": (-0.12, 0.06, 0.01),
    "bond alone": (0.44, 0.52, 0.62),
    "bonds inside": (0.58, 0.69, 0.74),
    "clear shares": (0.0, 0.0, 1.72),
    "cosine": (1.44, 3.86, 3.02),
    "cosine of more": (0.56, 0.99, 0.69),
    "full stops inside": (0.33, 0.36, 0.6),
    "group": (1.05, 0.89, 0.82),
    "in time": (1.48, 1.47, 2.23),
    "length": (-1.34, -1.66, -1.12),
    "length alone": (-0.37, 0.73, 1.48),
    "marks alike": (1.68, 0.99, 0.54),
    "matches": (0.0, 0.0, 0.33),
    "members": (1.99, 2.98, 0.37),
    "more on both sides": (0.01, 0.12, -0.15),
    "more sentences": (-0.16, -0.06, -0.38),
    "one to one": (-0.26, -0.55, -0.13),
    "shares": (0.0, 0.0, 2.24),
    "sure cuts inside": (-1.53, -2.3, -2.5),
    "weakest member": (0.29, -0.18, -0.91),
}
CUTS_BY_SPELLING, CUTS_BY_VECTORS, CUTS_WITH_WORDS = (
    {name: row[k] for name, row in _CUT_WEIGHTS.items()} for k in range(3)
)

# The pairing can join what was cut in vain, but it cannot cut. So the last pass cuts more readily than the fit would.
CUTS_WITH_WORDS |= {"bonds inside": 0.35, "bond alone": 0.28, "alone": 0.3, "weakest member": 0.0}
