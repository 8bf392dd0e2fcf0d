# Geometric renormalization against three other coarseners, on PubMed. The ratios are those that
# the paper reports for LRG at tau = 0.5, 1.6 and 2. To fix those times in place of the sizes, add
#   --set method=lrg --set ratio=2 --set renormalize.tau=0.5,1.6,2

params:
  dataset: [pubmed]
  model: [gcn]
  method: [gr, lrg, mag-edge-pool, spread-edge-pool]
  ratio: [6, 31, 76]
  seed: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]
  epochs: 200
  device: cpu

stages:
  download: {dataset: $dataset, largest_component: true}
  split: {labels: download, train: 0.6, seed: $seed}
  embed: {graph: download, device: $device}
  renormalize: {graph: download, coordinates: embed, method: $method, level: 1, ratio: $ratio}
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

  describe: {graph: renormalize, blocks: renormalize, labels: download, original: download}
  largest: {uses: summarize, scores: describe.scores, over: [method, ratio]}
  topology_error: {scores: describe.scores, summary: largest}
