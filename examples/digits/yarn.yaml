# The digits sweep on YARN. This folder travels with each job, and the nodes need scikit-learn.
name: digits-yarn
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
  yarn:
    executors: 2
    slots: 2
    # queue: research
    # setup: [export PATH=/opt/conda/bin:$PATH]
