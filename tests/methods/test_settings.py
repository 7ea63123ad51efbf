import pytest

from hf_nmt_align import AlignmentError
from hf_nmt_align.core.settings import AlignmentSettings
from hf_nmt_align.core.units import Unit

# Released format. Never edit this: checkpoints that hold it must always load.
VERSION_1 = {
    "format_version": 1,
    "src_lang": "en",
    "tgt_lang": "de",
    "prefix": "translate English to German:",
    "method": "attention",
    "decoder": "two-way",
    "threshold": 0.3,
    "heads": [[0, 1, 1], [2, 3, 0]],
    "full_context": False,
    "occlusion": "piece",
    "log_probs": False,
    "samples": 0,
    "seed": 0,
    "symmetrize": "grow-diag",
    "reverse_model": "someone/de-en",
}


def stored(value):
    return AlignmentSettings.from_config(value)


def test_version_1_opens_whole():
    assert stored(VERSION_1)["heads"] == (Unit(0, 1, 1), Unit(2, 3, 0))
    used = {name: value for name, value in VERSION_1.items() if value not in (0, "piece")}
    assert stored(VERSION_1).to_config() == used


@pytest.mark.parametrize(("change", "cause"), [({"format_version": 2}, "upgrade"), ({"haeds": []}, "haeds")])
def test_unreadable_settings_are_refused(change, cause):
    with pytest.raises(AlignmentError, match=cause):
        stored(VERSION_1 | change)


def test_overrides_drop_what_they_outdate_and_keep_the_rest():
    settings = stored(VERSION_1)
    assert settings.override(method="auto", src_lang="en", threshold=None) == settings
    assert settings.override(method="prediction-difference").decoding[0] == "map"
    assert settings.override(method="prediction-difference")["heads"] == settings["heads"]
    assert settings.override(tgt_lang="fr").prefix is None
    assert settings.override(src_lang="eng").prefix == settings.prefix
    assert AlignmentSettings(prefix=">>deu<<").override(tgt_lang="nl").prefix is None
    assert settings.override(symmetrize="none").reverse_model is settings.override(symmetrize="none").symmetrize is None
    assert AlignmentSettings().override(method="pooled-attention", threshold=0.2).decoding == ("two-way", 0.2)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"method": "atention"}, "Choose from: auto, .*attention"),
        ({"threshold": 35}, "below 1"),
        ({"threshold": 0.3, "decoder": "map"}, "option of the decoder two-way"),
        ({"samples": 3}, "option of the method prediction-difference"),
        ({"heads": [1, 2]}, "triples"),
        ({"heads": "0:1:2"}, "shift 0 or 1"),
        ({"heads": []}, "triples"),
    ],
)
def test_bad_options(options, cause):
    with pytest.raises(AlignmentError, match=cause):
        AlignmentSettings().override(**options)
