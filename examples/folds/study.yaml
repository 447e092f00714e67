# The most accurate forest that predicts a fold's 360 images within 8 ms.
#   assay run study.yaml
#   assay rerun study.yaml -o final    # trains the winner again, with its models in final/
name: forest
command: python3 train.py {args} --fold {fold} --seed {seed} --save {checkpoint_dir}
parameters:
  trees: {int: [5, 400], log: true}
  depth: {int: [3, 20]}
  features: {float: [0.03, 0.5], log: true}
guess: {trees: 10, depth: 8, features: 0.125}
objective: {maximize: accuracy}
require: [predict_ms <= 8]
folds: 5
keep: {best: 1}
trials: 20
parallel: 2
env: {OMP_NUM_THREADS: 1}  # Two trials share the machine.
