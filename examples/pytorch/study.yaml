# Each trial is two processes. With a `launcher`, they may land on different nodes.
name: spiral
command: python train.py {args} --out {checkpoint_dir}
parameters:
  lr: {float: [1e-3, 1e-1], log: true}
  units: [32, 64]
objective: {minimize: val_loss}
trials: 4
resources: {ranks: 2, cpus: 1}
