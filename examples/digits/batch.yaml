# The digits sweep on Grid Engine. The presets pbs and lsf take the same options.
name: digits-batch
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
  batch:
    preset: sge
    executors: 2
    slots: 2
    time: 30m
    # queue: short.q
    # setup: [module load python]
