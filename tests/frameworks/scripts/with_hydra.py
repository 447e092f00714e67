import hydra
from hydra.core.config_store import ConfigStore
from sklearn.datasets import load_digits
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier

ConfigStore.instance().store("config", {"optim": {"lr": 1e-3}, "model": {"layers": 1}})


@hydra.main(config_name="config", version_base=None)
def main(config):
    x, val_x, y, val_y = train_test_split(*load_digits(return_X_y=True), random_state=0)
    model = MLPClassifier([32] * config.model.layers, learning_rate_init=config.optim.lr)
    for epoch in range(1, 6):
        model.partial_fit(x / 16, y, classes=range(10))
        print(f"epoch {epoch} val_loss {log_loss(val_y, model.predict_proba(val_x / 16)):.4f}")


main()
