import click
import record
import xgboost
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import train_test_split


@click.command()
@click.option("--eta", default=0.3)
@click.option("--max-depth", default=6)
@click.option("--subsample", default=1.0)
@click.option("--rounds", default=30)
@click.option("--nthread", default=1)
@click.option("--model-path", default="model.ubj")
@click.option("--fold", default=0)
def main(rounds, model_path, fold, **params):
    parts = train_test_split(*load_breast_cancer(return_X_y=True), random_state=fold)
    train, valid = xgboost.DMatrix(parts[0], parts[2]), xgboost.DMatrix(parts[1], parts[3])
    result = {}
    params["objective"] = "binary:logistic"
    evals = [(train, "train"), (valid, "eval")]
    xgboost.train(params, train, rounds, evals=evals, evals_result=result).save_model(model_path)
    record.save({"eval-logloss": list(enumerate(result["eval"]["logloss"]))})


main()
