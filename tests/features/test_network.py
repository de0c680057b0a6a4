import json
import os
import shutil
import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

from bovw import BovwClassifier, InputError
from bovw.classification.explain import evidence
from bovw.classification.settings import Settings
from bovw.features.network import Network
from bovw.support.hub import REVISIONS
from bovw.support.parallel import parallel_map
from tests.helpers import ROOT, drawings, write_classes

needs_the_extra = pytest.mark.skipif(not find_spec("transformers"), reason="needs .[pretrained]")
MEAN, DEVIATION = [0.2, 0.5, 0.7], [0.3, 0.1, 0.5]
(IMAGES, LABELS), (FRESH, TRUTH) = drawings(8), drawings(4, first=50)


def tiny(kind, folder, seed=0):
    """A small untrained network, saved as a pretrained one is."""
    import torch
    import transformers

    torch.manual_seed(seed)
    if kind == "ResNet":
        shape = {"embedding_size": 16, "hidden_sizes": [16, 16, 32, 48], "depths": [1] * 4}
    else:
        shape = {"hidden_size": 32, "num_hidden_layers": 4, "num_attention_heads": 2}
        shape |= {"patch_size": 8, "image_size": 32}
    network = getattr(transformers, f"{kind}Model")(getattr(transformers, f"{kind}Config")(**shape))
    network.save_pretrained(folder)
    facts = {"image_mean": MEAN, "image_std": DEVIATION}
    Path(folder, "preprocessor_config.json").write_text(json.dumps(facts))
    return network.eval()


def pretrained(**changes):
    return BovwClassifier.from_preset("pretrained", backbone="net", size=64, words=4, **changes)


@pytest.fixture
def passes(monkeypatch):
    from bovw.features.backbone import Backbone

    calls, features = [], Backbone.features
    monkeypatch.setattr(Backbone, "features", lambda *a: calls.append(1) or features(*a))
    return calls


@needs_the_extra
@pytest.mark.parametrize("kind", ["Dinov2", "ViT", "ResNet"])
def test_descriptors_are_the_networks_own_under_its_normalisation(kind):
    import torch

    network, image = tiny(kind, "net"), IMAGES[0][:48, :64]
    pixels = torch.tensor((image / 255 - MEAN) / DEVIATION).float().permute(2, 0, 1)[None]
    options = {"interpolate_pos_encoding": True} if kind == "ViT" else {}
    state = network(pixels, output_hidden_states=True, **options).hidden_states[3][0].detach()
    expected = state.flatten(1).T if kind == "ResNet" else state[1:]
    found = Network.at(Settings(backbone="net", precision="float32"), 0.75).describe(image)
    np.testing.assert_allclose(found.values, torch.nn.functional.normalize(expected), atol=2e-3)
    assert found.positions[1, 0] > found.positions[0, 0] < 0.2


@needs_the_extra
@pytest.mark.parametrize("kind", ["Dinov2", "ViT", "ResNet"])
def test_a_model_saves_explains_and_leaves_pytorch_alone(kind, capfd):
    import torch

    tiny(kind, "net")
    before, _ = (torch.get_num_threads(), torch.get_rng_state().tolist()), capfd.readouterr()
    pretrained(n_jobs=1).fit(IMAGES, LABELS).save("model")
    loaded = BovwClassifier.load("model")
    scores = loaded.decision_function(FRESH)
    np.testing.assert_array_equal(
        pretrained(n_jobs=3).fit(IMAGES, LABELS).decision_function(FRESH), scores
    )
    total = sum(part.amounts.sum() for part in evidence(loaded.model_, FRESH[0], 1))
    assert total + loaded.model_.svms[1].bias == pytest.approx(scores[0, 1], abs=0.02)
    maps = [part.amounts for part in evidence(loaded.model_, FRESH[0], 1) if part.amounts.size > 1]
    assert min(np.ptp(amounts) for amounts in maps) > 0
    assert (torch.get_num_threads(), torch.get_rng_state().tolist()) == before
    assert capfd.readouterr() == ("", "")


@needs_the_extra
def test_other_weights_are_an_error_and_a_moved_folder_is_none(monkeypatch):
    tiny("Dinov2", "net")
    fitted = pretrained().fit(IMAGES, LABELS)
    fitted.save("model")
    scores = fitted.decision_function(FRESH)
    shutil.move("net", "moved")
    with pytest.raises(InputError, match="BOVW_BACKBONE"):
        BovwClassifier.load("model")
    monkeypatch.setenv("BOVW_BACKBONE", "moved")
    np.testing.assert_array_equal(BovwClassifier.load("model").decision_function(FRESH), scores)
    levels = {"image_mean": [0.1] * 3, "image_std": [0.9] * 3}
    shutil.copytree("moved", "net")
    Path("net/preprocessor_config.json").write_text(json.dumps(levels))
    with pytest.raises(InputError, match="normalises"):
        BovwClassifier.load("model")
    tiny("Dinov2", "net", seed=1)
    with pytest.raises(InputError, match="other weights"):
        BovwClassifier.load("model")


@needs_the_extra
def test_a_folder_stands_in_for_a_repository(monkeypatch):
    tiny("Dinov2", "net"), tiny("Dinov2", "other", seed=1)
    reachable, asked = {"some/where": Path("net").resolve()}, []

    def download(repository, name, revision):
        asked.append(name)
        return reachable[repository] / name

    monkeypatch.setattr("bovw.support.hub.hf_hub_download", download)
    monkeypatch.setenv("BOVW_BACKBONE", "other")  # it is for another model, and does no harm
    fitted = pretrained().set_params(backbone="some/where").fit(IMAGES, LABELS)
    fitted.save("model")
    scores = fitted.decision_function(FRESH)

    reachable.clear()
    sys.modules["bovw.features.backbone"]._downloaded.cache_clear()
    with pytest.raises(InputError, match=r"other \(BOVW_BACKBONE\) has other weights"):
        BovwClassifier.load("model")
    monkeypatch.delenv("BOVW_BACKBONE")
    with pytest.raises(InputError, match=r"Cannot get .* BOVW_BACKBONE"):
        BovwClassifier.load("model")
    asked.clear()
    monkeypatch.setenv("BOVW_BACKBONE", "net")
    np.testing.assert_array_equal(BovwClassifier.load("model").decision_function(FRESH), scores)
    assert asked == []


@needs_the_extra
@pytest.mark.parametrize("fault", ["no engine", "no module"])
def test_float32_stands_in_where_int8_is_unavailable(fault, monkeypatch):
    from bovw.features.backbone import backbone

    def no_engine(*_):
        raise RuntimeError("Didn't find engine for operation quantized::linear_prepack NoQEngine")

    monkeypatch.setenv("BOVW_DEVICE", "cpu")
    tiny("Dinov2", "net"), tiny("Dinov2", "same")
    exact = backbone("net", "float32").features(IMAGES[0])
    assert not np.array_equal(backbone("net", "int8").features(IMAGES[0])[-1][0], exact[-1][0])
    if fault == "no engine":
        monkeypatch.setattr("torch.ops.quantized.linear_prepack", no_engine)
    else:
        monkeypatch.delattr("torch.ao.quantization.quantize_dynamic")
    with pytest.warns(UserWarning, match="float32 is used"):
        np.testing.assert_equal(backbone("same", "int8").features(IMAGES[0]), exact)


@needs_the_extra
def test_the_cpu_can_be_chosen(monkeypatch):
    from bovw.features.backbone import backbone
    from bovw.support.devices import default_device

    tiny("Dinov2", "net")
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    monkeypatch.setattr("torch.mps.is_available", lambda: True)
    monkeypatch.delenv("BOVW_DEVICE", raising=False)
    assert default_device() == "mps"
    monkeypatch.setenv("BOVW_DEVICE", "cpu")
    assert backbone("net", "float32").device.type == "cpu"
    monkeypatch.setenv("BOVW_DEVICE", "abacus")
    with pytest.raises(InputError, match="no device 'abacus' here; set BOVW_DEVICE=cpu"):
        backbone("net", "float32")


@needs_the_extra
def test_apples_gpu_gets_one_thread_at_a_time(monkeypatch):
    import torch

    from bovw.features.backbone import Backbone

    tiny("Dinov2", "net")
    monkeypatch.setenv("BOVW_DEVICE", "cpu")
    loaded, running, counts = Backbone(Path("net"), "float32"), [], []

    def enter(*_):
        running.append(1)
        time.sleep(0.02)
        counts.append(len(running))
        running.pop()

    loaded.network.register_forward_pre_hook(enter)
    loaded.device = torch.device("mps")
    monkeypatch.setattr(torch.Tensor, "to", lambda tensor, *_, **__: tensor)
    list(parallel_map(loaded.features, IMAGES[:8], 4))
    assert counts == [1] * 8


@needs_the_extra
@pytest.mark.parametrize("most", [500, 15])
def test_a_picture_passes_once_in_a_training(bovw, shapes, passes, monkeypatch, most):
    monkeypatch.setattr("bovw.classification.weighting.limits.MOST_PICTURES", most)
    monkeypatch.setattr("bovw.encoding.learning.SAMPLED_PICTURES", 10)
    tiny("Dinov2", "net")
    words = ["--preset=pretrained", "--set=backbone=net", "--set=size=64", "--json"]
    assert json.loads(bovw("train", shapes, "-o", "model", *words).out)["accuracy"] is not None
    assert len(passes) == 36


@needs_the_extra
def test_a_picture_passes_once_in_a_sweep(bovw, shapes, passes):
    tiny("Dinov2", "net")
    words = ["--preset=pretrained", "--set=backbone=net", "--set=size=64"]
    assert bovw("run", "--data-path", shapes, "--tune", *words).status == 0
    assert len(passes) == 24
    assert bovw("run", "--data-path", shapes, "--report", *words).status == 0
    assert len(passes) == 24 + 36


@needs_the_extra
def test_backbones_can_be_swept(bovw, shapes):
    tiny("Dinov2", "one"), tiny("ResNet", "two")
    Path("sweep.toml").write_text('backbone = ["one", "two"]\n[settings]\nbackbone = "one"')
    words = ["--preset=pretrained", "--set=size=64", "--json"]
    done = bovw("run", "--data-path", shapes, "--tune", "sweep.toml", *words)
    assert json.loads(done.out)["settings"]["backbone"] in ("one", "two")


@needs_the_extra
@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (
            lambda: Path("net/model.safetensors").rename("net/pytorch_model.bin"),
            "lacks model.safet",
        ),
        (lambda: Path("net/model.safetensors").write_bytes(b"half"), "damaged"),
        (
            lambda: Path("net/config.json").write_text('{"auto_map": {"AutoModel": "a.B"}}'),
            "damaged",
        ),
    ],
)
def test_a_bad_backbone_is_named(spoil, cause):
    tiny("ViT", "net")
    spoil()
    with pytest.raises(InputError, match=cause):
        pretrained().fit(IMAGES, LABELS)


def test_without_the_extra_one_line_says_what_to_install(shapes):
    code = "import sys; sys.modules['transformers'] = None; import bovw.__main__"
    words = [sys.executable, "-c", code, "train", shapes, "-o", "m", "--preset", "pretrained"]
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    done = subprocess.run(words, capture_output=True, text=True, env=environment)
    assert (done.returncode, done.stderr.count("\n")) == (1, 2)  # after what was read
    assert 'pip install --prefer-binary ".[pretrained]"' in done.stderr


def test_a_backbone_is_not_ignored(bovw, shapes):
    assert "--preset pretrained" in bovw("train", shapes, "-o", "m", "--set=backbone=a/b").error


@needs_the_extra
def test_the_real_network_learns_from_two_pictures_a_class(bovw, tmp_path):
    from huggingface_hub import try_to_load_from_cache

    revision = REVISIONS[Settings.backbone]
    if not try_to_load_from_cache(Settings.backbone, "model.safetensors", revision=revision):
        pytest.skip(f"needs {Settings.backbone} in Hugging Face's cache; .ci/run fetches it")
    root = write_classes(tmp_path / "few", count=5)
    words = ["--preset=pretrained", "--set=size=112", "--train=2", "--json"]
    assert json.loads(bovw("run", "--data-path", root, *words).out)["test_error"] == 0
