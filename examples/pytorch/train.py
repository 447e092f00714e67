"""Data-parallel training that saves a checkpoint after each epoch and continues from it.

It is written for torchrun's variables, and knows nothing of Assay.
"""

import argparse
from pathlib import Path

import torch
import torch.distributed as dist
from torch import nn


def make_data(count: int, seed: int) -> tuple[torch.Tensor, torch.Tensor]:
    """Points of a noisy two-armed spiral, and which arm each lies on."""
    generator = torch.Generator().manual_seed(seed)
    arm = torch.arange(count) % 2
    radius = torch.rand(count, generator=generator)
    angle = 9 * radius + torch.pi * arm + 0.3 * torch.randn(count, generator=generator)
    return torch.stack([radius * angle.cos(), radius * angle.sin()], dim=1), arm


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--lr", type=float, default=0.01)
    parser.add_argument("--units", type=int, default=64)
    parser.add_argument("--epochs", type=int, default=10)
    parser.add_argument("--out", type=Path, default=Path())
    args = parser.parse_args()

    dist.init_process_group("gloo")
    torch.manual_seed(0)
    hidden = [nn.Linear(2, args.units), nn.ReLU(), nn.Linear(args.units, args.units), nn.ReLU()]
    model = nn.parallel.DistributedDataParallel(nn.Sequential(*hidden, nn.Linear(args.units, 2)))
    optimizer = torch.optim.Adam(model.parameters(), lr=args.lr)
    inputs, labels = make_data(2048, seed=1 + dist.get_rank())
    val_inputs, val_labels = make_data(1024, seed=0)

    checkpoint, done = args.out / "last.pt", 0
    if checkpoint.exists():
        saved = torch.load(checkpoint)
        model.load_state_dict(saved["model"])
        optimizer.load_state_dict(saved["optimizer"])
        done = saved["epoch"]

    for epoch in range(done + 1, args.epochs + 1):
        for batch, targets in zip(inputs.split(64), labels.split(64), strict=True):
            optimizer.zero_grad()
            nn.functional.cross_entropy(model(batch), targets).backward()
            optimizer.step()
        with torch.no_grad():
            val_loss = nn.functional.cross_entropy(model.module(val_inputs), val_labels)
        print(f"epoch={epoch} val_loss={val_loss:.4f}")
        if dist.get_rank() == 0:
            state = {"model": model.state_dict(), "optimizer": optimizer.state_dict()}
            torch.save(state | {"epoch": epoch}, args.out / "next.pt")
            (args.out / "next.pt").replace(checkpoint)
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
