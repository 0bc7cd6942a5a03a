import json

import pytest

from facetell.errors import ModelError
from facetell.models import Model, locate


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": 99}, "newer facetell"),
        ({"thresholds": {"real": 0.9, "fake": 0.1}}, "thresholds.real"),
        ({"heads": ["one"]}, "each head"),
        ({}, "network.onnx is missing"),
    ],
)
def test_faulty_folder_names_its_cause(change, cause, tmp_path):
    card = json.loads((locate("default") / "model.json").read_text())
    (tmp_path / "model.json").write_text(json.dumps(card | change))
    with pytest.raises(ModelError, match=cause):
        Model(tmp_path)


def test_folder_without_a_card_is_no_model(tmp_path):
    with pytest.raises(ModelError, match="not a model"):
        Model(tmp_path)
