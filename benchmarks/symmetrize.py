"""Compare `nmt-align symmetrize` with what fast_align's `atools` made of the same two files."""

import subprocess

from common import parser, print_table

from hf_nmt_align.core.symmetrize import HEURISTICS

if __name__ == "__main__":
    folder = parser(__doc__).parse_args().data / "symmetrize"
    same = {}
    for heuristic in HEURISTICS:
        command = ["nmt-align", "symmetrize", folder / "forward", folder / "reverse", "--heuristic", heuristic]
        same[heuristic] = (
            subprocess.run(command, capture_output=True, check=True).stdout == (folder / heuristic).read_bytes()
        )
    print_table(["Heuristic", "Same bytes as atools"], same.items())
    raise SystemExit(not all(same.values()))
