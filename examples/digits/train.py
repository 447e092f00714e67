"""Trains a small neural network on scikit-learn's handwritten digits."""

import argparse

from sklearn.datasets import load_digits
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lr", type=float, default=1e-3)
    parser.add_argument("--units", type=int, default=64)
    parser.add_argument("--layers", type=int, default=1)
    parser.add_argument("--optimizer", choices=["adam", "sgd"], default="adam")
    parser.add_argument("--momentum", type=float, default=0.9)
    parser.add_argument("--epochs", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    return parser.parse_args()


def main() -> None:
    args = parse_arguments()
    images, labels = load_digits(return_X_y=True)
    train_x, val_x, train_y, val_y = train_test_split(
        images / 16, labels, test_size=0.3, stratify=labels, random_state=0
    )
    model = MLPClassifier(
        hidden_layer_sizes=(args.units,) * args.layers,
        solver=args.optimizer,
        learning_rate_init=args.lr,
        momentum=args.momentum,
        batch_size=32,
        random_state=args.seed,
    )
    for epoch in range(1, args.epochs + 1):
        model.partial_fit(train_x, train_y, classes=range(10))
        val_loss = log_loss(val_y, model.predict_proba(val_x))
        print(f"epoch={epoch} val_loss={val_loss:.5f} val_accuracy={model.score(val_x, val_y):.4f}")


if __name__ == "__main__":
    main()
