import argparse

import lightning
import record
import torch
from sklearn.datasets import load_digits
from torch.utils.data import DataLoader, TensorDataset, random_split

parser = argparse.ArgumentParser()
parser.add_argument("--lr", type=float, default=1e-3)
parser.add_argument("--batch-size", type=int, default=32)
parser.add_argument("--hidden", type=int, default=64)
parser.add_argument("--max-epochs", type=int, default=5)
parser.add_argument("--num-workers", type=int, default=0)
parser.add_argument("--accelerator", default="cpu")
parser.add_argument("--quiet", action="store_true", help="keep metrics out of the progress bar")
args = parser.parse_args()
history = []


class Classifier(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = torch.nn.Sequential(
            torch.nn.Linear(64, args.hidden), torch.nn.ReLU(), torch.nn.Linear(args.hidden, 10)
        )

    def training_step(self, batch, _index):
        loss = torch.nn.functional.cross_entropy(self.net(batch[0]), batch[1])
        self.log("train_loss", loss, prog_bar=not args.quiet)
        return loss

    def validation_step(self, batch, _index):
        loss = torch.nn.functional.cross_entropy(self.net(batch[0]), batch[1])
        self.log("val_loss", loss, prog_bar=not args.quiet)

    def on_train_epoch_end(self):
        history.append([self.current_epoch, float(self.trainer.callback_metrics["val_loss"])])

    def configure_optimizers(self):
        return torch.optim.Adam(self.parameters(), lr=args.lr)


x, y = load_digits(return_X_y=True)
train, valid = random_split(
    TensorDataset(torch.tensor(x / 16).float(), torch.tensor(y)), [0.8, 0.2]
)
lightning.Trainer(max_epochs=args.max_epochs, accelerator=args.accelerator).fit(
    Classifier(),
    DataLoader(train, args.batch_size, shuffle=True, num_workers=args.num_workers),
    DataLoader(valid, 256),
)
record.save({"val_loss": history})
