"""Two ranks fit one weight to different targets, and each notes the weight that it ends with."""

import os
from pathlib import Path

import lightning
import torch


class Model(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.zeros(1))

    def training_step(self, *_):
        return ((self.weight - 10 * self.global_rank) ** 2).sum()

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.25)


devices = int(os.environ.get("LOCAL_WORLD_SIZE", "2"))
trainer = lightning.Trainer(
    accelerator="cpu",
    strategy="ddp",
    devices=devices,
    num_nodes=2 // devices,
    max_epochs=1,
    logger=False,
    enable_checkpointing=False,
    enable_progress_bar=False,
)
model = Model()
trainer.fit(model, torch.utils.data.DataLoader(range(60)))
Path(f"weight-{trainer.global_rank}").write_text(f"{model.weight.item():.2f}")
print("loss=1")
