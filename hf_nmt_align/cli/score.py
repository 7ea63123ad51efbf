"""`nmt-align score`"""

from typing import Annotated

from typer import Argument, Option

from ..corpus.table_links import links_in
from ..json_lines import json_line
from ..links.files import require_same_length
from ..metrics.files import score_files
from .options import Encoding, GoldBase


def score(
    gold: Annotated[str, Argument(metavar="GOLD", help="Gold links: Pharaoh, NAACL, GIZA A3, or a table's column.")],
    predicted: Annotated[str, Argument(metavar="PREDICTED", help="Links in any of those forms, or JSON lines.")],
    gold_base: GoldBase = None,
    predicted_base: Annotated[int, Option(min=0, max=1, help="The same for the predicted links.")] = 0,
    swap_gold: Annotated[bool, Option("--swap-gold", help="The gold links are target first.")] = False,
    json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    encoding: Encoding = "utf-8",
) -> None:
    """Score links against gold: AER, precision, recall and F1, in percent."""
    gold_file = links_in(gold, encoding, gold_base or 0)
    predicted_file = links_in(predicted, encoding, predicted_base)
    require_same_length(gold_file, predicted_file)
    result = score_files(gold_file, predicted_file, swap_gold, check_base=gold_base is None)
    report = result.to_dict()
    report["signature"] = f"gold-base:{gold_file.base}|swap-gold:{'yes' if swap_gold else 'no'}|{result.signature}"
    if json:
        print(json_line(report))
    else:
        print(result)
        print("  ".join(f"{name} = {count}" for name, count in report["counts"].items()))
        print(report["signature"])
