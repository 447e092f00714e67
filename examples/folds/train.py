"""Trains a forest on one fold of scikit-learn's digits, and times its predictions."""

import argparse
import pickle
import time
from pathlib import Path

from sklearn.datasets import load_digits
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedKFold

FOLDS = 5


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trees", type=int, default=100)
    parser.add_argument("--depth", type=int, default=8)
    parser.add_argument("--features", type=float, default=0.125)
    parser.add_argument("--fold", type=int, default=0)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--save", type=Path, help="a folder for the trained model")
    return parser.parse_args()


def main() -> None:
    args = parse_arguments()
    images, labels = load_digits(return_X_y=True)
    splits = StratifiedKFold(FOLDS, shuffle=True, random_state=0).split(images, labels)
    train, held_out = list(splits)[args.fold]
    forest = RandomForestClassifier(
        args.trees, max_depth=args.depth, max_features=args.features, random_state=args.seed
    ).fit(images[train], labels[train])

    # CPU time does not grow when other trials share the machine.
    start = time.process_time()
    predictions = forest.predict(images[held_out])
    milliseconds = 1000 * (time.process_time() - start)
    print(f"accuracy={(predictions == labels[held_out]).mean():.4f} predict_ms={milliseconds:.2f}")
    if args.save:
        (args.save / "forest.pickle").write_bytes(pickle.dumps(forest))


if __name__ == "__main__":
    main()
