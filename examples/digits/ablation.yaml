# What each measurement and each layer adds to a model of the diabetes table.
name: diabetes-ablation
search: ablation
command: >
  python3 diabetes.py {args} --seed {seed}
  --drop-features={ablated_features} --skip-layers={ablated_layers}
parameters: {alpha: 8.0}
objective: {maximize: r2}
repeats: 3
ablation:
  features: [age, sex, bmi, bp]
  layers: [scaler, dense_1, dense_2]
  groups:
    serum: {features: [s1, s2, s3, s4, s5, s6]}
    dense: "dense_*"
  variants:
    no-penalty: {alpha: 0.0}
parallel: 2
env: {OMP_NUM_THREADS: 1}
