# The paper's synthetic study: ten realizations of each exponent, with their true coordinates.

params:
  gamma: [2.5, 3.5]
  model: [gcn, sage, gat]
  method: [gr, random]
  level: [0, 1, 2, 3, 4, 5]
  seed: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]
  epochs: 200
  device: cpu

stages:
  generate: {nodes: 131072, gamma: $gamma, beta: 1.5, degree: 10, seed: $seed}
  split: {labels: generate, train: 0.6, seed: $seed}
  renormalize: {graph: generate, coordinates: generate, method: $method, level: $level, seed: $seed}
  train:
    graph: renormalize
    blocks: renormalize
    features: generate
    labels: split.train
    model: $model
    epochs: $epochs
    checkpoints: 10
    device: $device
    seed: $seed
  transfer: {weights: train, graph: generate, features: generate, device: $device}
  score: {predictions: transfer, labels: split.test}

  # The model of the whole graph. It is the same task as `train` at level 0.
  whole: {uses: renormalize, graph: generate, level: 0}
  reference:
    uses: train
    graph: whole
    blocks: whole
    features: generate
    labels: split.train
    model: $model
    epochs: $epochs
    checkpoints: 10
    device: $device
    seed: $seed
  compare:
    weights: train
    replica: renormalize
    blocks: renormalize
    reference: reference
    graph: generate
    features: generate
  describe: {graph: renormalize, blocks: renormalize, labels: generate, original: generate}
