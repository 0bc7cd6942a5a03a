"""The generator's training against the discriminator."""

import logging
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import softplus
from torch.optim.swa_utils import AveragedModel

from facetell.errors import SettingError
from facetell.storage import replacing
from facetell.training.examples import Examples
from facetell.training.loop import precision
from facetell.training.methods.backbones import Classifier
from facetell.training.methods.generator import LATENT, Critic, Generator
from facetell.training.methods.recipes import Gan

log = logging.getLogger(__name__)

_ROUNDS = 5  # Each ends with a row of samples and a checkpoint.
_SHOWN = 10
_BACKBONE_WEIGHT = 0.1  # More of the backbone's verdict gives textures that fool it, in place of faces.


class Game:
    """The detector is the discriminator. A pretrained backbone pools away where things lie, so a small critic
    plays beside it, and is dropped afterwards."""

    def __init__(self, recipe: Gan, examples: Examples, detector: Classifier, on_gpu: bool) -> None:
        self.recipe, self.examples = recipe, examples
        self.real = [example for example in examples.train if not example.fake]
        self.device = "cuda" if on_gpu else "cpu"
        self.rounded = precision(recipe, on_gpu) == "bf16-mixed"
        self.generator, self.critic = (
            net(recipe.reading.size).to(self.device) for net in (Generator, Critic)
        )
        self.average = AveragedModel(self.generator, avg_fn=lambda old, new, _: old.lerp(new, 0.02))
        self.detector = detector.to(self.device).eval()
        rates: dict[nn.Module, float] = dict.fromkeys([self.generator, self.critic], recipe.generator_rate)
        self.optimizers = {
            network: torch.optim.Adam([p for p in network.parameters() if p.requires_grad], rate, (0.5, 0.99))
            for network, rate in (rates | {detector: recipe.learning_rate}).items()
        }
        self.progress: dict[str, Any] = {"step": 0, "seconds": 0.0, "rows": []}

    def samples(self, count: int, seed: int) -> Tensor:
        """Pictures as bytes, from a running average of the generator's weights."""
        torch.manual_seed(seed)
        with torch.no_grad():
            pictures: Tensor = self.average(torch.randn(count, LATENT).to(self.device))
        return pictures.round().byte().cpu()

    def _learn(self, network: nn.Module, loss: Tensor) -> None:
        if not loss.isfinite():
            raise SettingError("The generator diverged. Lower its rate, with --set generator_rate=...")
        optimizer = self.optimizers[network]
        optimizer.zero_grad()
        torch.autograd.backward(loss, inputs=optimizer.param_groups[0]["params"])
        optimizer.step()

    def _verdict(self, judge: nn.Module, pictures: Tensor) -> Tensor:
        with torch.autocast(self.device, torch.bfloat16, self.rounded):
            logits: Tensor = judge(pictures)
        return logits.float()

    def _step(self, step: int) -> None:
        rng = np.random.default_rng([self.recipe.seed, step])
        torch.manual_seed(int(rng.integers(2**62)))
        chosen = rng.integers(len(self.real), size=self.recipe.batch_size)
        real = torch.from_numpy(np.stack([self.examples.load(self.real[at])["pixels"] for at in chosen]))
        with torch.autocast(self.device, torch.bfloat16, self.rounded):
            made = self.generator(torch.randn(len(real), LATENT, device=self.device))
        both = torch.cat([real.to(self.device), made.detach()])
        judges: dict[nn.Module, float] = {self.critic: 1.0}
        if step % self.recipe.backbone_every == 0:
            judges[self.detector] = _BACKBONE_WEIGHT
        for judge in judges:
            on_real, on_made = self._verdict(judge, both).chunk(2)
            self._learn(judge, (softplus(on_real) + softplus(-on_made)).mean())
        caught = [weight * softplus(self._verdict(judge, made)).mean() for judge, weight in judges.items()]
        self._learn(self.generator, torch.stack(caught).sum())
        self.average.update_parameters(self.generator)

    def play(self, steps: int, checkpoint: Path) -> None:
        """Train up to `steps`, from the checkpoint if there is one."""
        parts: list[Any] = [self.average, *self.optimizers, *self.optimizers.values()]
        if checkpoint.exists():
            self.progress, *states = torch.load(checkpoint, "cpu", weights_only=True)
            for part, state in zip(parts, states, strict=True):
                part.load_state_dict(state)
        ends = sorted({steps * number // _ROUNDS for number in range(_ROUNDS + 1)})
        for end in ends[len(self.progress["rows"]) :]:
            start = time.monotonic()
            for step in range(self.progress["step"], end):
                self._step(step)
            self.progress["rows"].append(self.samples(_SHOWN, self.recipe.seed))
            self.progress |= {"step": end, "seconds": self.progress["seconds"] + time.monotonic() - start}
            if end:
                log.info("generator step %d of %d", end, steps)
                with replacing(checkpoint) as scratch:
                    torch.save([self.progress, *(part.state_dict() for part in parts)], scratch)
