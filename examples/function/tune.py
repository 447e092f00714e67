"""Tunes a function from Python. scikit-learn and the data are loaded once for each worker."""

import assay
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier

images, labels = load_digits(return_X_y=True)
x_train, x_val, y_train, y_val = train_test_split(images / 16, labels, random_state=0)


def train(lr: float, width: int, epochs: int = 20) -> float:
    model = MLPClassifier((width,), learning_rate_init=lr, random_state=assay.seed())
    for epoch in range(1, epochs + 1):
        model.partial_fit(x_train, y_train, classes=range(10))
        accuracy: float = model.score(x_val, y_val)
        assay.report(step=epoch, accuracy=accuracy)
    return accuracy


if __name__ == "__main__":
    study = assay.run(
        train,
        parameters={
            "lr": {"float": [1e-4, 1], "log": True},
            "width": {"int": [8, 256], "log": True},
        },
        maximize="accuracy",
        stopping="auto",
        trials=30,
        parallel=2,
        resources={"cpus": 1},
    )
    print(study.best)
