# The better recipes and their controls, all at a 32nd of the cost of training directly.

params:
  dataset: [computers, cora, cs, photo, physics, pubmed]
  model: [gcn, sage, gat, mlp]
  method: [gr, resampled, arcs, random-arcs, metis, short]
  level: [0, 5]
  seed: [0, 1, 2, 3, 4]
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
    device: $device
    seed: $seed
  transfer: {weights: train, graph: download, features: download, device: $device}
  score: {predictions: transfer, labels: split.test}

  propagate: {graph: download, labels: split.train}
  propagated: {uses: score, predictions: propagate, labels: split.test}
