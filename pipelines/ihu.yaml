# Invariant Hyperbolic Unfolding: encoders that learned from synthetic graphs only, on real ones.
# docs/links.md has the results.

params:
  dataset: [computers, photo, cs, physics, wikics]
  model:
    [
      best, ihu-gat, ihu-gcn, ihu-sage, hgat, hgcn, hsage, gat, gcn, sage,
      ihu-blend, ihu-degree, ihu-pagerank, ihu-shuffled, ihu-random, ihu-constant, untrained, diffusion,
      ppr, paths, adamic-adar, resource-allocation, common-neighbours, preferential-attachment,
    ]
  seed: [0, 1, 2, 3, 4]   # of the split
  keep: 1                 # 0.5 takes half of the observed edges away
  matched: false          # true gives each corruption the degree of the true end
  device: cpu

stages:
  pretrain: {model: $model, device: $device}
  anchored: {uses: pretrain, model: ihu-gat, device: $device}
  combine: {encoder: anchored, device: $device}
  unfold: {}

  download: {dataset: $dataset}
  hide: {graph: download, keep: $keep, matched: $matched, seed: $seed}
  rank:
    graph: hide
    queries: hide
    encoder: pretrain
    scorer: combine
    model: $model
    seed: $seed
    device: $device
