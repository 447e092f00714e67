"""Records what real training libraries print, for the output scanner's tests.

    python capture.py

needs torch, keras, lightning, transformers, accelerate and xgboost. Each model trains with its
stdout on a terminal, as under Assay. NAME.out holds what it printed, and NAME.json the values that
the library itself recorded.
"""

import json
import os
import pty
import subprocess
import sys
import tempfile
import termios
import tty
from pathlib import Path

EPOCHS = 3


def data():
    import torch

    torch.manual_seed(0)
    x = torch.randn(96, 4)
    return x, (x.sum(1) > 0).long()


def keras_fit():
    import keras

    x, y = (part.numpy() for part in data())
    model = keras.Sequential([keras.Input((4,)), keras.layers.Dense(2, "softmax")])
    model.compile("adam", "sparse_categorical_crossentropy", metrics=["accuracy"])
    history = model.fit(x, y, batch_size=2, epochs=EPOCHS, validation_split=0.25).history
    series = {name: list(enumerate(history[name], 1)) for name in ("val_loss", "loss", "accuracy")}
    return keras.__version__, series


def lightning_fit(bar="TQDMProgressBar"):
    import lightning
    import torch

    seen = []

    class Model(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.layer = torch.nn.Linear(4, 2)

        def training_step(self, batch, _):
            return torch.nn.functional.cross_entropy(self.layer(batch[0]), batch[1])

        def validation_step(self, batch, index):
            self.log("val_loss", self.training_step(batch, index), prog_bar=True)

        def on_train_epoch_end(self):
            seen.append((self.current_epoch, self.trainer.callback_metrics["val_loss"].item()))

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), 0.3)

    loader = torch.utils.data.DataLoader(torch.utils.data.TensorDataset(*data()), batch_size=32)
    lightning.Trainer(
        max_epochs=EPOCHS,
        logger=False,
        enable_checkpointing=False,
        callbacks=[getattr(lightning.pytorch.callbacks, bar)()],
    ).fit(Model(), loader, loader)
    return lightning.__version__, {"val_loss": seen}


def lightning_rich_fit():
    return lightning_fit("RichProgressBar")


def hugging_face_fit():
    import torch
    import transformers

    class Model(torch.nn.Linear):
        def forward(self, x, labels):
            return {"loss": torch.nn.functional.cross_entropy(super().forward(x), labels)}

    rows = [{"x": x, "labels": y} for x, y in zip(*data(), strict=True)]
    arguments = transformers.TrainingArguments(
        "out",
        num_train_epochs=EPOCHS,
        learning_rate=0.1,
        eval_strategy="epoch",
        logging_steps=6,
        save_strategy="no",
        report_to=[],
    )
    trainer = transformers.Trainer(Model(4, 2), arguments, train_dataset=rows, eval_dataset=rows)
    trainer.train()
    log = trainer.state.log_history
    series = {n: [(e["epoch"], e[n]) for e in log if n in e] for n in ("eval_loss", "loss")}
    return transformers.__version__, series


def xgboost_fit():
    import xgboost

    x, y = (part.numpy() for part in data())
    sets = [(xgboost.DMatrix(x[:64], y[:64]), "train"), (xgboost.DMatrix(x[64:], y[64:]), "eval")]
    log = {}
    xgboost.train({"objective": "binary:logistic"}, sets[0][0], 5, evals=sets, evals_result=log)
    series = {f"{name}-logloss": list(enumerate(log[name]["logloss"])) for name in log}
    return xgboost.__version__, series


def pytorch_loop():
    import torch

    x, y = data()
    model = torch.nn.Linear(4, 2)
    optimizer = torch.optim.SGD(model.parameters(), 0.3)
    series = {"loss": [], "Accuracy": []}
    for epoch in range(1, EPOCHS + 1):
        for batch in range(3):
            optimizer.zero_grad()
            loss = torch.nn.functional.cross_entropy(model(x), y)
            loss.backward()
            optimizer.step()
            print(f"Epoch [{epoch}/{EPOCHS}], Step [{batch + 1}/3], loss:", loss)
        right = int((model(x).argmax(1) == y).sum())
        print(f"\nheld out, Accuracy: {right}/{len(y)} ({right / len(y):.0%})\n")
        series["loss"].append((epoch, loss.item()))
        series["Accuracy"].append((epoch, right / len(y)))
    return torch.__version__, series


MODELS = {
    "keras": keras_fit,
    "lightning": lightning_fit,
    "lightning-rich": lightning_rich_fit,
    "hugging-face": hugging_face_fit,
    "xgboost": xgboost_fit,
    "pytorch": pytorch_loop,
}


def record(name):
    terminal, child_end = pty.openpty()
    tty.setraw(child_end)
    termios.tcsetwinsize(child_end, (50, 200))
    env = {**os.environ, "KERAS_BACKEND": "torch", "HF_HUB_OFFLINE": "1", "TERM": "xterm"}
    with tempfile.TemporaryDirectory() as scratch:
        child = subprocess.Popen(
            [sys.executable, "-W", "ignore", Path(__file__).resolve(), name],
            stdout=child_end,
            env=env,
            cwd=scratch,
        )
        os.close(child_end)
        with Path(__file__).with_name(f"{name}.out").open("wb") as out:
            try:
                while block := os.read(terminal, 65536):
                    out.write(block)
            except OSError:  # How a terminal says that its other end has closed.
                pass
        child.wait()


if __name__ == "__main__":
    if len(sys.argv) == 1:
        for model_name in MODELS:
            record(model_name)
    else:
        version, recorded = MODELS[sys.argv[1]]()
        expected = json.dumps({"version": version, "series": recorded})
        Path(__file__).with_name(f"{sys.argv[1]}.json").write_text(expected + "\n")
