import copy
import json
import os
import re
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from huggingface_hub import ModelCard
from transformers import pipeline

from hf_nmt_align.models.heads.shipped import DEFAULT_MODEL, pinned_revision

from ..conftest import ROOT
from ..training.helpers import ROWS
from .stand_in import StandInHub

PUSH = """
import os, sys, pathlib
from transformers import pipeline
from tests.training.helpers import make_trainer

folder, output = sys.argv[1:]
rows = [{"source": "a b", "target": "x y", "silver_links": [[0, 0]], "gold_links": [[0, 0]]}]
trainer = make_trainer(folder, output, rows, rows, alignment_layer=0, alignment_heads=[1], hub_model_id="me/trained")
trainer.train()
trainer.evaluate()
pathlib.Path(output, "private-notes.txt").write_text("not for the Hub")
trainer.push_to_hub(license="apache-2.0")
trainer.add_link_head()
trainer.args.hub_model_id = "me/bundled"
trainer.push_to_hub()
pipeline("word-alignment", model=folder, heads="2:3:1", decoder="map").push_to_hub("me/shim", shim=True)
fitted = pipeline("word-alignment", model="me/trained")
fitted.fit(rows, "explicit")
fitted.push_to_hub("me/head")
fitted.fit(rows, "learned", epochs=2)
fitted.push_to_hub("me/learned")

align, trainer.args.hub_model_id = pipeline("word-alignment", model=folder), "you/trained"
manual = pathlib.Path("docs/train.md").read_text(encoding="utf-8")
os.chdir(output)
exec(manual.split("```text")[1].split("```")[0])
"""


@pytest.fixture(scope="module")
def hub(tiny_folder, tmp_path_factory):
    with StandInHub() as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()

        def run(code, *arguments):
            # The client reads its address at import, hence a new process, which checks the address before all else.
            environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
            environment |= {
                "HF_ENDPOINT": server.url,
                "HF_TOKEN": "hf_dummy",
                "HF_HOME": str(tmp_path_factory.mktemp("home")),
            }
            environment |= {"HF_HUB_DISABLE_XET": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
            guard = f"import huggingface_hub; assert huggingface_hub.HfApi().endpoint == {server.url!r}\n"
            result = subprocess.run(
                [sys.executable, "-c", guard + code, *arguments],
                env=environment,
                cwd=ROOT,
                capture_output=True,
                text=True,
            )
            assert result.returncode == 0, result.stderr
            return result.stdout

        server.run = run
        server.repos["me/shim"] = {"README.md": b"---\nlicense: mit\n---\n# My own words\n"}
        run(PUSH, tiny_folder("marian"), str(tmp_path_factory.mktemp("output")))
        yield server
        server.shutdown()


def snippet(files):
    return re.search(r"```python\n(.*?)```", files["README.md"].decode(), re.DOTALL)[1]


def translator_in(config):
    return json.loads(config)["word_alignment_head"]["backbones"]["translator"]


def test_the_trainer_pushes_a_model_and_nothing_else(hub):
    files = hub.repos["me/trained"]
    assert "model.safetensors" in files and not [name for name in files if name.endswith((".bin", ".py", ".txt"))]
    card = ModelCard(files["README.md"].decode())
    assert (card.data.language, card.data.license, card.data.base_model) == (["en", "de"], "apache-2.0", None)
    assert all(fact in card.text for fact in ("| eval_aer |", "| alignment_weight | 0.5 |", "| heads |"))

    plain = "from tests.tiny import load; load('me/trained')\n"
    printed = hub.run(plain + snippet(files) + "print(list(align.aligner.settings['heads'][0]))")
    assert printed.splitlines()[-1] == "[0, 1, 0]"


def test_the_manuals_example(hub):
    assert "model.safetensors" in hub.repos["you/model"].keys() & hub.repos["you/trained"].keys()


def test_the_shim_works_without_our_import_and_the_owners_card_survives(hub, marian):
    files = hub.repos["me/shim"]
    assert "hf_nmt_align" not in snippet(files) and files["word_alignment_shim.py"].count(b"\n") == 1
    expected = pipeline("word-alignment", model=marian)("A sentence.", "Its translation.", heads="2:3:1", decoder="map")
    assert json.loads(hub.run(snippet(files))) == expected["links"]
    card = ModelCard(files["README.md"].decode())
    assert card.data.license == "mit" and "# My own words" in card.text


def test_our_commands_need_no_trust_for_a_shim_and_saving_again_drops_it(cli, marian, write, tmp_path):
    pipeline("word-alignment", model=marian).save_pretrained(tmp_path / "shim", shim=True)
    assert (
        cli("calibrate", write("a.txt", "a b ||| x y\n"), "--model", tmp_path / "shim", "-o", tmp_path / "plain").code
        == 0
    )
    assert "custom_pipelines" not in (tmp_path / "plain/config.json").read_text()


@pytest.mark.parametrize(("repo", "method"), [("me/head", "explicit"), ("me/learned", "learned")])
def test_a_head_is_pushed_alone_and_finds_its_backbone(hub, repo, method):
    files = hub.repos[repo]
    assert sorted(files) == ["README.md", "alignment_head.safetensors", "config.json"]
    assert translator_in(files["config.json"])["revision"] == hub.commit("me/trained")
    assert hub.run(snippet(files) + "print(align.aligner.scorer.settings.method)").splitlines()[-1] == method


def test_a_head_records_the_revision_that_was_loaded(hub, tmp_path):
    code = f"""
import hf_nmt_align, transformers
align = transformers.pipeline("word-alignment", model="me/trained", revision="v1")
align.fit([{{"source": "a b", "target": "x y", "links": "0-0"}}], "explicit")
align.save_pretrained({str(tmp_path)!r})
"""
    hub.run(code)  # in an empty cache, which never learns what `main` is
    assert translator_in((tmp_path / "config.json").read_text())["revision"] == hub.commit("me/trained")


ATTEMPT = """
import sys, time, hf_nmt_align, transformers
time.sleep = lambda _: None  # the client waits between its retries
for code in sys.argv[1:]:
    try:
        print(eval(code, {"load": hf_nmt_align.Aligner.load, "pipeline": transformers.pipeline}) and "done")
    except hf_nmt_align.AlignmentError as error:
        print(error)
"""


def test_a_push_that_would_destroy_work_is_refused(hub):
    hub.repos["me/busy"] = {"README.md": b"---\nlicense: mit\n---\n# My own words\n"}
    hub.unavailable.add(("me/busy", "README.md"))
    before = copy.deepcopy(hub.repos)
    pushes = [("me/head", "me/trained"), ("me/trained", "me/head"), ("me/trained", "me/busy")]
    head, model, card = hub.run(ATTEMPT, *(f"load({a!r}).push_to_hub({b!r})" for a, b in pushes)).splitlines()
    assert "me/trained holds a model" in head and "me/head holds a fitted head" in model
    assert "Nothing was pushed, as README.md of me/busy could not be read" in card
    assert hub.repos == before


def test_a_copy_inherits_the_licence_unless_one_is_given(hub):
    hub.repos["them/base"] = hub.repos["me/trained"] | {"README.md": b"---\nlicense: cc-by-nc-4.0\n---\n"}
    push = "pipeline('word-alignment', model='them/base').push_to_hub"
    hub.run(ATTEMPT, f"{push}('me/copy')", f"{push}('me/licensed', license='mit')")
    cards = [ModelCard(hub.repos[name]["README.md"].decode()).data for name in ("me/copy", "me/licensed")]
    assert [(card.license, card.base_model) for card in cards] == [("cc-by-nc-4.0", "them/base"), ("mit", "them/base")]


def test_a_heads_backbone_is_loaded_with_the_token_and_without_downloads(hub, tmp_path):
    for name, content in hub.repos["me/head"].items():
        (tmp_path / name).write_bytes(content)
    loads = [f"load({str(tmp_path)!r}, %s)", f"pipeline('word-alignment', model={str(tmp_path)!r}, %s)"]
    without_downloads = [load % "local_files_only=True, token='hf_other'" for load in loads]
    hub.tokens["me/trained"] = "hf_other"
    try:
        *offline, without_token = hub.run(ATTEMPT, *without_downloads, loads[0] % "").splitlines()
        assert [line.startswith("Cannot load the model me/trained") for line in offline] == [True, True]
        assert "set HF_TOKEN" in without_token
        assert [hub.run(ATTEMPT, load % "token='hf_other'") for load in loads] == ["done\n"] * 2
    finally:
        hub.tokens.clear()


def test_a_trained_models_link_head_goes_to_the_hub_and_back(hub):
    assert "alignment_head.safetensors" in hub.repos["me/bundled"]
    code = "print(align.aligner.model.head_is_bundled, align('a', 'x', method='learned')['target_words'])"
    assert hub.run(snippet(hub.repos["me/bundled"]) + code).splitlines()[-1] == "True ['x']"


def test_a_model_takes_the_place_of_an_adapter_and_of_old_shards(hub):
    stale = ("adapter_config.json", "adapter_model.safetensors", "model-00001-of-00002.safetensors")
    hub.repos["me/merged"] = dict.fromkeys((*stale, "notes.txt"), b"{}")
    assert hub.run(ATTEMPT, "load('me/trained').push_to_hub('me/merged')") == "done\n"
    assert hub.repos["me/merged"].keys() == hub.repos["me/trained"].keys() | {"notes.txt"}


LOAD = """
import json, sys, pathlib
from hf_nmt_align import Aligner, AlignmentError
from hf_nmt_align.models.heads.shipped import DEFAULT_MODEL, SHIPPED_HEADS
from transformers import pipeline

SHIPPED_HEADS[DEFAULT_MODEL] = pathlib.Path(sys.argv[1])  # a tiny head, for the tiny encoder under that name
outcomes = {}
for name, code in json.loads(sys.argv[2]).items():
    try:
        loaded = eval(code)
        outcomes[name] = getattr(loaded, "aligner", loaded).settings.method
    except (AlignmentError, OSError) as error:
        outcomes[name] = str(error)
print(json.dumps(outcomes))
"""


def files_in(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


@pytest.fixture(scope="module")
def cache_dir(tmp_path_factory):
    return tmp_path_factory.mktemp("other-cache")


@pytest.fixture(scope="module")
def outcomes(hub, tiny_folder, tmp_path_factory, cache_dir):
    """The method of each aligner below, or its error. They share one process, since starting one is slow."""
    head, pinned = tmp_path_factory.mktemp("shipped"), pinned_revision(DEFAULT_MODEL)
    align = pipeline("word-alignment", model=tiny_folder("bert"))
    align.fit(ROWS, epochs=1)
    align.aligner.model.head.backbones["encoder"] |= {"name": DEFAULT_MODEL, "revision": pinned}
    align.save_pretrained(head)
    hub.earlier[DEFAULT_MODEL, pinned] = files_in(tiny_folder("bert"))
    hub.repos[DEFAULT_MODEL] = files_in(tiny_folder("xlm-roberta"))
    for name in ("them/private", "them/public", "them/gated"):
        hub.repos[name] = files_in(tiny_folder("marian"))
    hub.tokens["them/private"] = "hf_other"
    hub.gated.add("them/gated")

    forward = f"model={tiny_folder('marian')!r}, symmetrize='union'"
    arguments = {
        "private reverse, no token": f"{forward}, reverse_model='them/private'",
        "private reverse": f"{forward}, reverse_model='them/private', token='hf_other'",
        "offline reverse": f"{forward}, reverse_model='them/public', local_files_only=True",
        "gated": "model='them/gated'",
        "default": "",
        "default by name": "model=DEFAULT_MODEL",
        "default's branch": "model=DEFAULT_MODEL, revision='main'",
    }
    calls = {}
    for entry, start in {"load": "Aligner.load(", "pipeline": "pipeline('word-alignment', "}.items():
        own = arguments | {"cache": f"model='me/head', model_kwargs={{'cache_dir': {str(cache_dir / entry)!r}}}"}
        calls[entry] = {name: f"{start}{given})" for name, given in own.items()}
    # Case by case, so that a private model is refused to both before either has it in the cache.
    in_order = {f"{entry}: {name}": calls[entry][name] for name in calls["load"] for entry in calls}
    return json.loads(hub.run(LOAD, str(head), json.dumps(in_order)).splitlines()[-1])


@pytest.fixture(params=["load", "pipeline"])
def entry(request):
    return request.param


def test_a_reverse_model_is_loaded_with_the_token_and_without_downloads(outcomes, entry):
    assert "set HF_TOKEN" in outcomes[f"{entry}: private reverse, no token"]
    assert outcomes[f"{entry}: private reverse"] == "attention"
    assert outcomes[f"{entry}: offline reverse"].startswith("Cannot load the model them/public")


def test_a_gated_model_says_where_to_ask_for_access(hub, outcomes):
    assert f"Accept its terms at {hub.url}/them/gated, and then set HF_TOKEN" in outcomes["load: gated"]
    assert "huggingface.co/them/gated" in outcomes["pipeline: gated"]  # in the words of transformers


def test_the_default_aligner_keeps_its_encoder_when_the_branch_moves(outcomes, entry):
    assert outcomes[f"{entry}: default"] == outcomes[f"{entry}: default by name"] == "learned"
    assert outcomes[f"{entry}: default's branch"] == "similarity"


def test_a_heads_backbone_goes_to_the_same_cache(outcomes, cache_dir, entry):
    assert outcomes[f"{entry}: cache"] == "explicit"
    holders = {path.parents[2].name for path in (cache_dir / entry).glob("*/snapshots/*/*.safetensors")}
    assert holders == {"models--me--head", "models--me--trained"}
