"""A model that Accelerate trains over the ranks that Assay starts."""

import sys

import torch
from accelerate import Accelerator

accelerator = Accelerator(cpu=not torch.cuda.is_available())
torch.manual_seed(0)
inputs, held_out = torch.randn(256, 3), torch.randn(64, 3, device=accelerator.device)
model = torch.nn.Linear(3, 1)
optimizer = torch.optim.SGD(model.parameters(), lr=float(sys.argv[1]))
loader = torch.utils.data.DataLoader(inputs, batch_size=16, shuffle=True)
model, optimizer, loader = accelerator.prepare(model, optimizer, loader)


def loss_on(batch: torch.Tensor) -> torch.Tensor:
    return (model(batch)[:, 0] - batch.sum(1)).square().mean()


for epoch in 1, 2, 3:
    for batch in loader:
        optimizer.zero_grad()
        accelerator.backward(loss_on(batch))
        optimizer.step()
    with torch.no_grad():
        accelerator.print(f"epoch={epoch} val_loss={loss_on(held_out):.4f}")
