"""The one training loop."""

import logging
import math
import sys
import time
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from lightning import LightningModule, Trainer
from lightning.pytorch.callbacks import ModelCheckpoint, RichProgressBar
from lightning.pytorch.strategies import DDPStrategy
from torch import Tensor, optim
from torch.utils.data import DataLoader, default_collate

from facetell.errors import SettingError
from facetell.features import Inputs
from facetell.training.calibration import summarise
from facetell.training.examples import Epoch, Examples, thinned
from facetell.training.network import Batch, Detector
from facetell.training.recipe import Recipe
from facetell.workers import cores

log = logging.getLogger(__name__)


@dataclass
class Fitted:
    network: Detector
    seconds: float
    curves: list[dict[str, float]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    leader: bool = True
    """False in all but one of the processes that train together."""
    files: dict[str, bytes] = field(default_factory=dict)
    """Further files for the model folder, by name."""


def collate(draws: Sequence[Sequence[Inputs]]) -> Batch:
    batch: Batch = default_collate([inputs for draw in draws for inputs in draw])
    return batch


class _Loop(LightningModule):
    def __init__(self, recipe: Recipe, network: Detector, examples: Examples) -> None:
        super().__init__()
        self.recipe, self.network, self.examples = recipe, network, examples
        self.draw, self.draws, per_draw = recipe.draws(examples)
        self.batch_draws = min(max(recipe.batch_size // per_draw, 1), self.draws)
        self.val = thinned(examples.val, recipe.val_samples)
        # `progress` travels in checkpoints.
        self.progress: dict[str, Any] = {"curves": [], "seconds": 0.0, "best": None, "best_epoch": 0}
        self.clock = time.monotonic()
        self.losses: list[Tensor] = []
        self.val_logits: list[Tensor] = []

    def steps(self) -> int:
        """Whole batches in an epoch, on each device."""
        return max(self.draws // (self.batch_draws * self.trainer.world_size), 1)

    def train_dataloader(self) -> DataLoader[list[Inputs]]:
        world = self.trainer.world_size
        positions = range(self.global_rank, self.steps() * self.batch_draws * world, world)
        # On a CPU the network needs every core. Beside a GPU, they prepare batches.
        workers = 0 if self.device.type == "cpu" else min(cores() // world, 8)
        self.examples.cache.close()
        epoch = Epoch(self.draw, self.current_epoch, positions)
        own = (
            torch.Generator()
        )  # Or else the loader takes from the global one, at another point after a resume.
        return DataLoader(epoch, self.batch_draws, collate_fn=collate, num_workers=workers, generator=own)

    def val_dataloader(self) -> DataLoader[list[Inputs]]:
        epoch = Epoch(lambda _, at: [self.examples.load(self.val[at])], 0, range(len(self.val)))
        return DataLoader(epoch, self.recipe.batch_size, collate_fn=collate)

    def on_train_epoch_start(self) -> None:
        torch.manual_seed(
            (self.recipe.seed << 32) + self.current_epoch * self.trainer.world_size + self.global_rank
        )

    def training_step(self, batch: Batch) -> Tensor:
        loss = self.network.loss(batch)
        self.losses.append(loss.detach())
        self.log("loss", loss, prog_bar=True)
        return loss

    def validation_step(self, batch: Batch) -> None:
        self.val_logits.append(self.network.logits(batch).logsumexp(1).cpu())

    def on_validation_epoch_end(self) -> None:
        odds, loss = torch.cat(self.val_logits).numpy(), torch.stack(self.losses).mean().item()
        self.losses, self.val_logits = [], []
        if not (math.isfinite(loss) and np.isfinite(odds).all()):
            raise SettingError("Training diverged. Lower the rate, with --set learning_rate=...")
        point = {
            "epoch": self.current_epoch + 1,
            "train_loss": loss,
            "rate": self.trainer.optimizers[0].param_groups[0]["lr"],
        }
        point |= {f"val_{name}": value for name, value in summarise(self.val, odds).items()}
        point = self.trainer.strategy.broadcast(point)
        self.log_dict({name: point[name] for name in ("val_loss", "val_auc")}, prog_bar=True)
        self.print_epoch(point)
        curves = self.progress["curves"]
        curves.append(point)
        if max(curves, key=self.merit) is point:
            state = {name: tensor.cpu().clone() for name, tensor in self.network.state_dict().items()}
            self.progress |= {"best": state, "best_epoch": len(curves)}
        if len(curves) - self.progress["best_epoch"] >= (self.recipe.patience or math.inf):
            self.trainer.should_stop = True
        self.progress["seconds"] += time.monotonic() - self.clock
        self.clock = time.monotonic()

    def print_epoch(self, point: dict[str, float]) -> None:
        if self.trainer.is_global_zero:
            log.info(", ".join(f"{name} {value:.4g}" for name, value in point.items()))

    def merit(self, point: dict[str, float]) -> tuple[float, float]:
        first = {"val_loss": 0, "val_auc": point["val_auc"], "last": point["epoch"]}[self.recipe.monitor]
        return first, -point["val_loss"]

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["progress"] = self.progress

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self.progress = checkpoint["progress"]
        log.info("Resuming after epoch %d.", len(self.progress["curves"]))

    def configure_optimizers(self) -> Any:
        recipe, steps = self.recipe, self.steps() * self.recipe.epochs
        kind = {"adam": optim.Adam, "adamw": optim.AdamW, "adagrad": optim.Adagrad, "sgd": optim.SGD}[
            recipe.optimizer
        ]
        extra = {"momentum": 0.9} if recipe.optimizer == "sgd" else {}
        tuned = self.network.groups(recipe.learning_rate)
        optimizer = kind(tuned, lr=recipe.learning_rate, weight_decay=recipe.weight_decay, **extra)
        if recipe.schedule == "plateau":
            plateau = optim.lr_scheduler.ReduceLROnPlateau(optimizer, factor=0.3, patience=1)
            return {"optimizer": optimizer, "lr_scheduler": {"scheduler": plateau, "monitor": "val_loss"}}
        share = {
            "constant": lambda step: 1.0,
            "decay": lambda step: 0.1 ** (step / steps),
            "one-cycle": lambda step: min((step + 1) / (0.05 * steps), 1, (1 - step / steps) / 0.8),
        }[recipe.schedule]
        scheduler = optim.lr_scheduler.LambdaLR(optimizer, share)
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": scheduler, "interval": "step"}}


def precision(recipe: Recipe, on_gpu: bool) -> Any:
    if recipe.precision != "auto":
        return recipe.precision
    if on_gpu:
        return "bf16-mixed" if torch.cuda.is_bf16_supported(including_emulation=False) else "16-mixed"
    return "bf16-mixed" if torch.cpu._is_avx512_bf16_supported() else "32-true"


def _strategy(recipe: Recipe, on_gpu: bool) -> DDPStrategy | str:
    if on_gpu or (recipe.devices or 1) == 1:
        return "auto"
    return DDPStrategy(broadcast_buffers=False)  # Or else a frozen trunk is sent round at every step.


def begin(recipe: Recipe) -> bool:
    """Seed PyTorch and give it its cores. Returns whether training is to run on a GPU."""
    on_gpu = recipe.accelerator != "cpu" and torch.cuda.is_available()
    if recipe.accelerator == "gpu" and not on_gpu:
        raise SettingError("PyTorch finds no CUDA GPU here. Leave `accelerator` unset to train on the CPU.")
    torch.manual_seed(recipe.seed)
    torch.set_num_threads(max(cores() // (1 if on_gpu else recipe.devices or 1), 1))
    return on_gpu


def fit(recipe: Recipe, examples: Examples, work: Path, network: Detector | None = None) -> Fitted:
    """Train the recipe's network, from the checkpoint in `work` if there is one, and keep its best epoch."""
    on_gpu = begin(recipe)
    loop = _Loop(recipe, network or recipe.network(examples), examples)
    checkpoint = work / "last.ckpt"
    saver = ModelCheckpoint(work, checkpoint.stem, enable_version_counter=False, save_on_train_epoch_end=True)
    bars = [RichProgressBar(console_kwargs={"stderr": True})] if sys.stderr.isatty() else []
    for name in ("lightning.pytorch", "lightning.fabric"):
        logging.getLogger(name).setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="lightning")
        trainer = Trainer(
            accelerator="cuda" if on_gpu else "cpu",
            devices=recipe.devices or "auto",
            strategy=_strategy(recipe, on_gpu),
            precision=precision(recipe, on_gpu),
            max_epochs=recipe.epochs,
            callbacks=[saver, *bars],
            logger=False,
            enable_progress_bar=bool(bars),
            enable_model_summary=False,
            deterministic="warn" if on_gpu else None,
            gradient_clip_val=5.0,
            num_sanity_val_steps=0,
            reload_dataloaders_every_n_epochs=1,
            use_distributed_sampler=False,
        )
        trainer.fit(loop, ckpt_path=checkpoint if checkpoint.exists() else None, weights_only=True)
    loop.network.load_state_dict(loop.progress["best"])
    notes = [*loop.network.notes, f"The weights are those of epoch {loop.progress['best_epoch']}."]
    return Fitted(
        loop.network.cpu().eval(),
        loop.progress["seconds"],
        loop.progress["curves"],
        notes,
        trainer.is_global_zero,
    )
