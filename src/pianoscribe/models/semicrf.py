"""Our trunk under the linear-time semi-CRF: a score for onset, offset and inside at each frame."""

from torch import Tensor

from pianoscribe.crf.linear import LinearSemiCRF
from pianoscribe.features.cqt import CQT
from pianoscribe.models.base import Batch
from pianoscribe.models.trunk import TrunkNetwork, TrunkSettings, attribute_loss


class Model(TrunkNetwork):
    Settings = TrunkSettings
    decoding = "chain"

    def __init__(self, settings: TrunkSettings, features: CQT) -> None:
        super().__init__(settings, features, biases=[-4.0, -2.0, -0.2])

    def loss(self, batch: Batch) -> Tensor:
        outputs = self.by_track(batch)
        onset, offset, inside = (outputs[..., index].contiguous() for index in range(3))
        crf = LinearSemiCRF(onset, offset, inside[:-1], free_ends=True)
        likelihood = (crf.log_likelihood(batch["events"]) * batch["known"]).sum()
        return (attribute_loss(outputs, batch) - likelihood) / batch["input"].shape[:2].numel()
