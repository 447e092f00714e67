command: python3 train.py {lr}
parameters:
  lr: {float: [1e-3, 1e-1], log: true}
objective: {minimize: val_loss}
resources: {ranks: 2, gpus: 1}
