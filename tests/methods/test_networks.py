import numpy as np
import pytest
import timm
import torch
from sklearn.svm import SVC
from torch import nn

from facetell.datasets import Entry
from facetell.datasets.cache import Stored
from facetell.errors import SettingError
from facetell.features.eyes import describe
from facetell.training.examples import Example, Examples
from facetell.training.loop import collate
from facetell.training.methods.periocular import Bag
from facetell.training.registry import get_recipe


class Held(list):
    """A cache that holds its samples in memory."""

    def inputs(self, sample):
        return self[sample.id]


def examples_of(samples):
    labels = ("real", "fake")
    train = [Example(Entry("", labels[n % 2]), Stored(n, 0, 0, 99)) for n in range(len(samples))]
    return Examples(Held(samples), train, [])


@pytest.fixture(scope="module")
def strips(astronaut):
    cut = [astronaut[top : top + 20, 175:275].copy() for top in range(70, 130, 5)]
    return examples_of([{"pixels": strip} | describe(strip) for strip in cut])


@pytest.fixture(scope="module")
def windows():
    rng = np.random.default_rng(0)
    return examples_of([{"variances": rng.lognormal(n % 2 - 8, 1, 10).astype("f")} for n in range(60)])


def network(name, examples=None, **settings):
    return get_recipe(name, settings).network(examples)


def of_kind(module, kind):
    return [layer for layer in module.modules() if isinstance(layer, kind)]


def filters(module):
    return [layer.out_channels for layer in of_kind(module, nn.Conv1d | nn.Conv2d)]


def units(module):
    return [layer.out_features for layer in of_kind(module, nn.Linear)]


def count(module, learning=None):
    return sum(p.numel() for p in module.parameters() if learning in (None, p.requires_grad))


def test_the_periocular_branches_are_the_papers(strips):
    alone = {name: network(f"periocular-{name}", strips) for name in ("cnn", "hog", "sift")}
    ensemble = network("periocular-ensemble", strips)
    assert filters(alone["cnn"]) == [32, 32, 64, 64]
    assert [layer.p for layer in of_kind(alone["cnn"].branches, nn.Dropout)] == [0.3] * 4
    assert len(of_kind(alone["cnn"], nn.MaxPool2d)) == len(of_kind(alone["cnn"], nn.BatchNorm2d)) == 4
    assert filters(alone["hog"]) == [32, 64]
    assert filters(alone["sift"]) == [32, 32, 64, 64, 64, 64, 128]
    assert not of_kind(ensemble, nn.MaxPool1d | nn.AvgPool1d)
    assert all(units(model) == [128, 1] for model in (*alone.values(), ensemble))
    assert ensemble.head[0].in_features == sum(model.head[0].in_features for model in alone.values())


@pytest.mark.parametrize(("pooling", "kind"), [("max", nn.MaxPool1d), ("average", nn.AvgPool1d)])
def test_sift_pooling_is_an_option(pooling, kind, strips):
    assert len(of_kind(network("periocular-sift", strips, pooling=pooling), kind)) == 7


def test_the_bag_counts_nearest_words_and_ignores_padding():
    bag = Bag(torch.tensor([[0.0] * 128, [100.0] * 128, [200.0] * 128]))
    sift = torch.tensor([[90, 160, 120, 0], [0, 0, 0, 0]], dtype=torch.uint8)[..., None].expand(2, 4, 128)
    assert bag(sift, torch.tensor([[3], [0]])).tolist() == [[0, 2, 1], [0, 0, 0]]


def test_strips_without_keypoints_are_counted_and_scored():
    flat = np.full((20, 100, 3), 90, np.uint8)
    examples = examples_of([{"pixels": flat} | describe(flat)] * 4)
    model = network("periocular-sift", examples)
    assert model.notes[0].startswith("4 of the codebook's 4 training strips gave no SIFT keypoint")
    assert model.logits(collate([[examples.load(examples.train[0])]])).isfinite().all()


def test_the_dense_network_has_about_the_papers_size(windows):
    model = network("rate-of-change", windows)
    assert len(units(model)) == 5 + 1
    assert count(model) == pytest.approx(15_202, rel=0.02)
    assert len(units(network("rate-of-change", windows, layers=8))) == 8 + 1


def test_the_svm_decides_as_scikit_learn_does(windows):
    model, batch = network("rate-of-change-svm", windows), collate([map(windows.load, windows.train)])
    points = model.scaling(batch["variances"]).numpy()
    expected = SVC().fit(points, batch["label"]).decision_function(points)
    np.testing.assert_allclose(model.logits(batch)[:, 0], expected, atol=5e-3)


def test_meso4_has_its_authors_parameters():
    assert count(network("mesonet")) == 27_977


def test_the_face_cnn_is_the_reports():
    model = network("face-cnn").eval()
    assert (filters(model), units(model)) == ([32, 64, 64], [64, 64, 1])
    assert round(count(model), -5) == 6_600_000
    small = network("face-cnn", **{"reading.size": 16}).eval()
    batch = {"pixels": torch.zeros(2, 16, 16, 3), "label": torch.ones(2)}
    penalised, small.l2 = small.loss(batch), 0
    assert penalised > small.loss(batch)


def test_vgg16_has_the_reports_size_and_unfreezes_by_block():
    model = network("face-vgg16", pretrained=False, unfrozen_blocks=1)
    assert (round(count(model.backbones), -5), round(count(model.head), -5)) == (14_700_000, 1_700_000)
    assert count(model.backbones, learning=True) == 3 * (512 * 512 * 9 + 512)
    assert model.groups(1.0)[1]["lr"] == 0.01


@pytest.mark.parametrize(
    ("name", "millions", "width"),
    [
        ("resnet50", 23.5, 2048),
        ("resnet101", 42.5, 2048),
        ("efficientnet_b0", 4.0, 1280),
        ("efficientnet_b2", 7.7, 1408),
        ("efficientnet_b4", 17.5, 1792),
        ("xception", 20.8, 2048),
        ("densenet121", 7.0, 1024),
        ("vgg16", 14.7, 512),
    ],
)
def test_each_backbone_has_its_published_size(name, millions, width):
    with torch.device("meta"):
        model = network("transfer", backbone=name, pretrained=False)
    assert round(count(model.backbones) / 1e6, 1) == millions
    assert (model.head[0].in_features, model.head[2].p, units(model.head)[-1]) == (width, 0.3, 1)


def test_a_frozen_backbone_stays_as_it_is_and_sees_each_picture_once():
    model = network(
        "transfer", backbone="test_resnet", pretrained=False, tuned=0, augmentation="none"
    ).train()
    before = {name: tensor.clone() for name, tensor in model.backbones.state_dict().items()}
    pixels, passed = torch.randint(256, (3, 32, 32, 3), dtype=torch.uint8), []
    model.backbones[0].register_forward_hook(lambda _, inputs, __: passed.append(len(inputs[0])))
    model.loss({"pixels": pixels[:2], "label": torch.ones(2)}).backward()
    remembered = model.eval().logits({"pixels": pixels})
    assert passed == [2, 1]
    torch.testing.assert_close(remembered, model(pixels))
    assert count(model.backbones, learning=True) == 0
    assert all(tensor.equal(before[name]) for name, tensor in model.backbones.state_dict().items())


def test_weights_that_cannot_be_had_stop_the_training(monkeypatch):
    def offline(*_, **__):
        raise OSError

    monkeypatch.setattr(timm, "create_model", offline)
    with pytest.raises(SettingError, match="--set pretrained=false"):
        network("transfer")


@pytest.mark.parametrize("name", ["resnet49", "resnet50.nonsense"])
def test_an_unknown_backbone_is_named(name):
    with pytest.raises(SettingError, match=f"no backbone '{name}'"):
        network("transfer", backbone=name)
