# The digits sweep on Slurm. Add your partition and account, and `setup` lines for your Python.
name: digits-slurm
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
  slurm:
    executors: 2
    slots: 2
    time: 30m
    # partition: short
    # account: my-lab
    # setup: [module load python]
