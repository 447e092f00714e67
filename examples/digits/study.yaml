# A random sweep that stops unpromising trials early.
name: digits
command: python3 train.py {args} --seed {seed}
parameters:
  lr: {float: [1e-4, 1e-1], log: true}
  units: [32, 64, 128]
  layers: {int: [1, 2]}
  optimizer: [adam, sgd]
  momentum: {float: [0.5, 0.95], step: 0.05, when: optimizer == "sgd"}
  epochs: 20
objective: {minimize: val_loss}
metrics: {names: [val_accuracy]}
search: random
stopping: {rule: median, min_steps: 3}
trials: 24
parallel: 2
env: {OMP_NUM_THREADS: 1}  # Two trials share the machine.
