# Adam, and SGD with two momenta, at three learning rates: nine cells.
name: digits-grid
command: python3 train.py {args}
parameters:
  lr: {float: [1e-3, 1e-1], log: true, points: 3}
  optimizer: [adam, sgd]
  momentum: {choice: [0.5, 0.9], when: optimizer == "sgd"}
  epochs: 10
objective: {maximize: val_accuracy}
search: grid
parallel: 2
env: {OMP_NUM_THREADS: 1}
