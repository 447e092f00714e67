# The digits sweep on your own machines. This folder travels, and they need scikit-learn.
name: digits-ssh
command: python3 train.py {args} --seed {seed}
parameters:
  lr: {float: [1e-4, 1e-1], log: true}
  units: [32, 64, 128]
  optimizer: [adam, sgd]
  epochs: 20
objective: {minimize: val_loss}
stopping: median
trials: 24
resources: {cpus: 1, memory: 1G}
launcher:
  ssh:
    hosts: [box1, box2]
    slots: 2
    # setup: [source ~/venv/bin/activate]
