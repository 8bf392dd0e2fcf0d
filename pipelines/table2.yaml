# The properties of the real graphs. Where WikiCS cannot be downloaded, name a folder in its place.

params:
  dataset: [computers, cora, cs, flickr, photo, physics, pubmed, wikics]

stages:
  download: {dataset: $dataset, largest_component: true}
  embed: {graph: download}
  describe: {graph: download, labels: download}
