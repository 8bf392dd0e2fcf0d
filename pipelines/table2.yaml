# The properties of the real graphs. For WikiCS and Flickr, which may lack features, see
# docs/datasets.md.

params:
  dataset: [computers, cora, cs, flickr, photo, physics, pubmed, wikics]

stages:
  download: {dataset: $dataset, largest_component: true}
  embed: {graph: download}
  describe: {graph: download, labels: download}
