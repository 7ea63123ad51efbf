import pytest

from hf_nmt_align import Aligner

from .. import tiny


@pytest.fixture(scope="module")
def by_spelling():
    return Aligner.load(method="pmi", corpus=[("a", "b")], **tiny.LANGUAGES)
