"""The first blocks of CLIP's ViT-B/16, frozen as integers, with low-rank adapters and two heads."""

from pathlib import Path
from typing import Any

import onnx
import timm
import torch
from onnx import numpy_helper
from torch import Tensor, nn
from torch.nn import functional

from facetell.errors import ModelError
from facetell.training.default.adapted import Adapted
from facetell.training.network import Batch, Detector

PATCH = 16
_CLIP = "vit_base_patch16_clip_quickgelu_224.openai"
_HEAD_WIDTH = 64
_QUICK_GELU = 1.702
ALTERED, GENERATED, UNKNOWN = 0, 1, 2


class _Block(nn.Module):
    def __init__(self, width: int, rank: int) -> None:
        super().__init__()
        self.norm1, self.norm2 = nn.LayerNorm(width), nn.LayerNorm(width)
        self.qkv, self.proj = Adapted(width, 3 * width, rank), Adapted(width, width, rank)
        self.fc1, self.fc2 = Adapted(width, 4 * width, rank), Adapted(4 * width, width, rank, spiky=True)

    def forward(self, x: Tensor, faces: int) -> Tensor:
        """`x` holds the tokens of all faces, one a row."""
        split = self.qkv(self.norm1(x)).view(faces, -1, 3, x.shape[1] // _HEAD_WIDTH, _HEAD_WIDTH)
        query, key, value = split.permute(2, 0, 3, 1, 4).unbind()
        attended = ((query * _HEAD_WIDTH**-0.5) @ key.mT).softmax(-1) @ value
        x = x + self.proj(attended.transpose(1, 2).reshape(x.shape))
        result: Tensor = x + self.fc2(functional.silu(self.fc1(self.norm2(x))))
        return result


class _Readout(nn.Sequential):
    def __init__(self, width: int) -> None:
        norms = (
            nn.LayerNorm(width, elementwise_affine=False),
            nn.BatchNorm1d(width, momentum=0.03, affine=False),
        )
        super().__init__(*norms, linear := nn.Linear(width, 2))
        nn.init.zeros_(linear.weight)
        nn.init.zeros_(linear.bias)


class Clip(Detector):
    """Every second block is read out. A head's logit is what the class token says plus the mean of what the
    patches say, so the patches' logits are a heat map of the score itself."""

    heads = ("altered", "generated")
    outputs = ("logits", "heat")
    quantised = True
    positions: Tensor

    def __init__(self, size: int, blocks: int, rank: int, kept: float, width: int = 768) -> None:
        super().__init__()
        self.grid, self.kept = size // PATCH, kept
        self.embed = Adapted(3 * PATCH**2, width, rank, integer=False)
        self.register_buffer("positions", 0.02 * torch.randn(1 + self.grid**2, width), persistent=False)
        self.norm = nn.LayerNorm(width)
        self.blocks = nn.ModuleList(_Block(width, rank) for _ in range(blocks))
        self.taps = range(blocks - 1, -1, -2)
        self.whole = _Readout(width)  # Of the last block alone: before it, rounding drowns the class token.
        self.parts = nn.ModuleList(_Readout(width) for _ in self.taps)

    def groups(self, rate: float) -> list[dict[str, Any]]:
        """Adapters learn slowest. At the readouts' rate they wipe out what CLIP knows."""

        def share(name: str) -> float:
            return 1 if name.startswith(("whole", "parts")) else 0.5 if "norm" in name else 0.15

        return [{"params": [tensor], "lr": rate * share(name)} for name, tensor in self.named_parameters()]

    def frozen(self) -> list[str]:
        return sorted(dict(self.named_buffers()).keys() - self.state_dict().keys())

    @torch.no_grad()
    def start_from_clip(self) -> None:
        overlay = {"hf_hub_filename": "open_clip_model.safetensors"}
        try:
            clip = timm.create_model(_CLIP, True, img_size=self.grid * PATCH, pretrained_cfg_overlay=overlay)
        except OSError as error:
            raise ModelError(
                "CLIP's weights could not be downloaded. Offline, use --set start=default."
            ) from error
        source = clip.state_dict()
        self.embed.take(source["patch_embed.proj.weight"].permute(0, 2, 3, 1).flatten(1), None)
        self.positions.copy_(source["pos_embed"][0])
        self.positions[0] += source["cls_token"][0, 0]
        for name, module in self.named_modules():
            layer = name.rpartition(".")[2]
            if isinstance(module, nn.LayerNorm) and module.elementwise_affine:
                theirs = "norm_pre" if name == "norm" else name
                module.load_state_dict({key: source[f"{theirs}.{key}"] for key in ("weight", "bias")})
            elif isinstance(module, Adapted) and layer != "embed":
                theirs = name.replace(layer, f"{'mlp' if layer.startswith('fc') else 'attn'}.{layer}")
                weight, bias = source[f"{theirs}.weight"], source[f"{theirs}.bias"]
                # CLIP's activation is SiLU on a stretched axis. The stretch moves into the weights.
                stretch = {"fc1": _QUICK_GELU, "fc2": 1 / _QUICK_GELU}.get(layer, 1)
                module.take(weight * stretch, bias * max(stretch, 1))

    @torch.no_grad()
    def start_from_export(self, path: Path) -> None:
        stored = {tensor.name: numpy_helper.to_array(tensor) for tensor in onnx.load(path).graph.initializer}
        for name, tensor in (*self.named_parameters(), *self.named_buffers()):
            if tensor.ndim:
                if name not in stored or stored[name].shape != tensor.shape:
                    raise ModelError(f"{path.parent} is not a default model of this size, depth and rank.")
                tensor.copy_(torch.tensor(stored[name]))

    def _read(self, pixels: Tensor, kept: Tensor | None) -> tuple[Tensor, Tensor]:
        """Logits (face, head) and the patches' logits (face, patch, head), from the `kept` patches or all."""
        faces = pixels.shape[0]
        mean, spread = (
            torch.tensor(values * PATCH**2, device=pixels.device)
            for values in ([122.77, 116.75, 104.09], [68.5, 66.63, 70.32])
        )
        rows = pixels.reshape(faces, self.grid, PATCH, self.grid, 3 * PATCH).transpose(2, 3)
        x = self.embed((rows.reshape(-1, 3 * PATCH**2).float() - mean) / spread).view(faces, self.grid**2, -1)
        x = x + self.positions[1:]
        if kept is not None:
            x = x.take_along_dim(kept[..., None], 1)
        x = self.norm(torch.cat([self.positions[:1].expand(faces, 1, -1), x], 1)).flatten(0, 1)
        parts = []
        for index, block in enumerate(self.blocks):
            x = block(x, faces)
            tokens = x.view(faces, -1, x.shape[1])
            if index in self.taps:
                parts.append(self.parts[self.taps.index(index)](tokens[:, 1:].flatten(0, 1)))
        patches = torch.stack(parts).float().sum(0).view(faces, -1, len(self.heads))
        return self.whole(tokens[:, 0]).float() / 2 + patches.mean(1), patches

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        logits, patches = self._read(pixels, None)
        return logits, patches.mT.reshape(-1, len(self.heads), self.grid, self.grid)

    def loss(self, batch: Batch) -> Tensor:
        """Each head learns its own kind of fake against real faces, and is hardly held to the other kind."""
        pixels, fake, kind = batch["pixels"], batch["label"], batch["kind"]
        # The two faces of a pair lose the same patches, or else that would be their largest difference.
        order = torch.rand(len(pixels) // 2, self.grid**2, device=pixels.device).argsort(1)
        kept = order[:, : round(self.kept * self.grid**2)].repeat_interleave(2, 0)
        logits, patches = self._read(pixels, kept)
        entropy = functional.binary_cross_entropy_with_logits
        own = torch.stack([kind == ALTERED, kind == GENERATED], 1)
        weights = torch.where(fake[:, None] == 0, 1.0, torch.where(own, 1.0, 0.05) * own.any(1, keepdim=True))
        by_head = entropy(logits, (fake[:, None] * own) * 0.99 + 0.005, weights) * 2
        either = entropy(logits.logsumexp(1), fake, fake * (kind == UNKNOWN))
        # Self-made fakes also teach where the change is. Other examples have a negative `altered` map.
        altered = batch["altered"].flatten(1).take_along_dim(kept, 1)
        where = entropy(patches[..., ALTERED], altered.clamp(min=0), (altered >= 0).float())
        return by_head + either + 0.7 * where
