"""Those for PyTorch and Keras run if ASSAY_FRAMEWORKS names a Python that has both."""

import os
import sys

import pytest

FRAMEWORKS = os.environ.get("ASSAY_FRAMEWORKS")
needs_frameworks = pytest.mark.skipif(not FRAMEWORKS, reason="ASSAY_FRAMEWORKS is not set")


def ablate(project, code, python, **names):
    keys = {"search": "ablation", "parameters": None, "ablation": names}
    project.define_function(code, python=python, env={"KERAS_BACKEND": "torch"}, **keys).run()
    return project.ledger(), project.column("reason")[-1]


def test_columns_are_dropped_from_a_copy(project):
    code = """
        import pandas
        table = pandas.DataFrame({"age": [1], "fare": [2], 3: [4]})
        def main():
            note(*assay.drop_features(table))
            return 0
        """
    seen, reason = ablate(project, code, sys.executable, features=["age", "3", "fair"])
    assert seen == ["age fare 3", "fare 3", "age fare"]
    assert "there is no column 'fair' to ablate. Did you mean 'fare'?" in reason


@needs_frameworks
def test_layers_are_dropped_from_pytorch(project):
    code = """
        import torch
        from torch import nn
        relu = nn.ReLU()
        model = nn.Sequential(nn.Linear(3, 4), relu, nn.Linear(4, 4), relu, nn.Linear(4, 1))
        def main():
            smaller = assay.drop_layers(model)
            note(len(smaller), sum(weight.numel() for weight in smaller.parameters()))
            loss = smaller(torch.ones(3)).abs()
            assay.report(step=torch.tensor(1), loss=loss, half=loss.bfloat16())
            return loss
        """
    seen, reason = ablate(project, code, FRAMEWORKS, layers=["2", "9"])
    assert seen == ["5 41", "4 21"] and "no layer '9'" in reason
    assert project.column("state") == ["completed", "completed", "failed"]


@needs_frameworks
def test_layers_are_dropped_from_keras_and_shapes_follow(project):
    code = """
        import keras, numpy
        class Twice(keras.layers.Layer):
            def call(self, x): return 2 * x
        dense = [keras.layers.Dense(n, name=f"dense_{n}") for n in (8, 4, 1)]
        model = keras.Sequential([keras.Input((3,)), *dense, Twice()])
        def main():
            smaller = assay.drop_layers(model)
            note(smaller.count_params())
            smaller.compile("sgd", "mse")
            return smaller.fit(numpy.ones((4, 3)), numpy.ones(4), verbose=0).history["loss"][0]
        """
    seen, reason = ablate(project, code, FRAMEWORKS, layers=["dense_8", "dense_4", "dense4"])
    assert seen == ["73", "21", "41"] and "Did you mean 'dense_4'?" in reason
    assert project.column("state")[:3] == ["completed"] * 3
