# The three models on the real graphs, with the random baselines and every diagnostic.

params:
  dataset: [computers, cora, cs, photo, physics, pubmed]
  model: [gcn, sage, gat]
  method: [gr, random, random-t, random-g]
  level: [0, 1, 2, 3, 4, 5]
  seed: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]
  epochs: 200
  device: cpu

stages:
  download: {dataset: $dataset, largest_component: true}
  split: {labels: download, train: 0.6, seed: $seed}
  embed: {graph: download, device: $device}
  renormalize: {graph: download, coordinates: embed, method: $method, level: $level, seed: $seed}
  train:
    graph: renormalize
    blocks: renormalize
    features: download
    labels: split.train
    model: $model
    epochs: $epochs
    checkpoints: 10
    device: $device
    seed: $seed
  transfer: {weights: train, graph: download, features: download, device: $device}
  score: {predictions: transfer, labels: split.test}

  # The model of the whole graph. It is the same task as `train` at level 0.
  whole: {uses: renormalize, graph: download, level: 0}
  reference:
    uses: train
    graph: whole
    blocks: whole
    features: download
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
    graph: download
    features: download
  describe: {graph: renormalize, blocks: renormalize, labels: download, original: download}
