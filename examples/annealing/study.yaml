# First: cmake -B build -DCMAKE_BUILD_TYPE=Release && cmake --build build
worker: ./build/anneal
parameters:
  temperature: {float: [0.001, 1], log: true}
  cooling: {float: [0.6, 0.99]}
  reach: {int: [2, 298], log: true}
objective: {minimize: length}
stopping: {rule: auto, max_steps: 27}
trials: 60
parallel: 2
