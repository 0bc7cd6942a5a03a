"""What the loop and the exporter need of a network."""

from typing import Any, ClassVar

from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

Batch = dict[str, Tensor]


class Detector(nn.Module):
    """`forward` takes the arrays named by `inputs`, batched and as cached, and gives logits (sample, head).

    Any scaling of the inputs belongs inside the network, so that it is exported with it.
    """

    inputs: tuple[str, ...] = ("pixels",)
    heads: ClassVar[tuple[str, ...]] = ("fake",)
    outputs: ClassVar[tuple[str, ...]] = ("logits",)
    """With more than one, `forward` gives a tuple."""
    quantised: ClassVar[bool] = False
    """Whether the exported network computes in integers, and so only comes close to PyTorch's scores."""
    notes: tuple[str, ...] = ()
    """What the model's card should say of this network."""

    def logits(self, batch: Batch) -> Tensor:
        output = self(*(batch[name] for name in self.inputs))
        logits: Tensor = output[0] if len(self.outputs) > 1 else output
        return logits.float()

    def loss(self, batch: Batch) -> Tensor:
        return binary_cross_entropy_with_logits(self.logits(batch).logsumexp(1), batch["label"])

    def groups(self, rate: float) -> list[dict[str, Any]]:
        """The optimiser's parameter groups. Those without an `lr` learn at `rate`."""
        return [{"params": [parameter for parameter in self.parameters() if parameter.requires_grad]}]

    def frozen(self) -> list[str]:
        """The tensors that no training changes, which are exported to a file of their own."""
        return []
