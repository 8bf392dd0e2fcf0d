# A million nodes: a draft embedding and `arcs`, or at level 0, training directly.

params:
  nodes: 1310720
  model: [gcn]
  method: [arcs]
  level: [0, 7]
  seed: [0]
  epochs: 200
  device: cpu

stages:
  generate: {nodes: $nodes, seed: $seed}
  split: {labels: generate, train: 0.6, seed: $seed}
  embed: {graph: generate, effort: draft, device: $device}
  renormalize: {graph: generate, coordinates: embed, method: $method, level: $level, seed: $seed}
  train:
    graph: renormalize
    blocks: renormalize
    features: generate
    labels: split.train
    model: $model
    epochs: $epochs
    device: $device
    seed: $seed
  transfer: {weights: train, graph: generate, features: generate, device: $device}
  score: {predictions: transfer, labels: split.test}
