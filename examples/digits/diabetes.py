"""Predicts the progression of diabetes from scikit-learn's table of ten measurements."""

import argparse

from sklearn.compose import TransformedTargetRegressor
from sklearn.datasets import load_diabetes
from sklearn.model_selection import KFold, cross_val_score
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

DENSE_LAYERS = {"dense_1": 16, "dense_2": 8}


def names(text: str) -> list[str]:
    return text.split(",") if text else []


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--drop-features", type=names, default=[])
    parser.add_argument("--skip-layers", type=names, default=[])
    parser.add_argument("--alpha", type=float, default=8.0)
    parser.add_argument("--seed", type=int, default=0)
    return parser.parse_args()


def main() -> None:
    args = parse_arguments()
    data = load_diabetes()
    kept = [i for i, name in enumerate(data.feature_names) if name not in args.drop_features]
    network = MLPRegressor(
        hidden_layer_sizes=[
            units for name, units in DENSE_LAYERS.items() if name not in args.skip_layers
        ],
        alpha=args.alpha,
        learning_rate_init=0.01,
        max_iter=1000,
        random_state=args.seed,
    )
    scaling = [] if "scaler" in args.skip_layers else [StandardScaler()]
    model = TransformedTargetRegressor(
        make_pipeline(*scaling, network), transformer=StandardScaler()
    )
    folds = KFold(5, shuffle=True, random_state=0)
    print(f"r2: {cross_val_score(model, data.data[:, kept], data.target, cv=folds).mean():.4f}")


if __name__ == "__main__":
    main()
