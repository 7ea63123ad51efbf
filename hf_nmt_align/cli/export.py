"""`nmt-align export`"""

import logging
from typing import Annotated

from typer import Argument

from ..aligner import Aligner
from ..core.errors import require_choice
from ..core.extras import require_extra
from ..core.method_table import UNIT_METHOD
from ..core.units import format_units
from ..models.loading import PRECISIONS
from ..models.saving import EXPORT, refuse_other_kind
from .options import OutputFolder, Prefix, SourceLanguage, TargetLanguage, quieten_transformers
from .signature import with_option_groups

logger = logging.getLogger(__name__)


@with_option_groups
def export(
    model: Annotated[str, Argument(metavar="MODEL", help="A translation model's name on the Hub, or its folder.")],
    output: OutputFolder,
    src_lang: SourceLanguage = None,
    tgt_lang: TargetLanguage = None,
    prefix: Prefix = None,
    heads: Annotated[str | None, "The heads to choose from, as layer:head:shift. [default: the model's own]"] = None,
    precision: Annotated[str, f"That of the stored weights: {', '.join(PRECISIONS)}."] = "float32",
) -> None:
    """
    Convert a model for CTranslate2.

    The folder's attention is that of the heads that align. It also works as --model.
    """
    require_extra("export", needed_by="An export")
    require_choice("precision", precision, PRECISIONS)
    refuse_other_kind(output, EXPORT)
    quieten_transformers()
    aligner = Aligner.load(
        model, device="cpu", method=UNIT_METHOD, heads=heads, src_lang=src_lang, tgt_lang=tgt_lang, prefix=prefix
    )
    chosen = format_units(aligner.export(output, precision=precision))
    logger.info("Exported with the heads %s: use --model %s", chosen, output)
