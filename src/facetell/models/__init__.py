"""A model folder is loaded, run and calibrated. The default model lives here."""

from facetell.models.card import Calibration, Card, Thresholds, Training
from facetell.models.model import Model, Output, locate, read_card

__all__ = ["Calibration", "Card", "Model", "Output", "Thresholds", "Training", "locate", "read_card"]
