# The datasets that `download` knows by name.
#
# A file is fetched from `url` + its name, or from `mirror` + its name under RENORM_MIRROR. One
# without a `blake3` has no hash known to us and is keyed by its content. The counts are those of
# the whole graph, and are checked on every load.

# Sen et al. (2008); files and split by Yang, Cohen and Salakhutdinov (2016). MIT.
cora:
  format: planetoid
  counts: {nodes: 2708, edges: 5278, features: 1433, classes: 7}
  url: https://github.com/kimiyoung/planetoid/raw/master/data/
  mirror: kimiyoung/planetoid/data/
  files:
    - name: ind.cora.allx
      blake3: d3ed7e85b6df4af40c838b9c0f5a3945c324ae12ef8be08ce3a31391a070e4a7
    - name: ind.cora.ally
      blake3: 4d677a69cadd109ae66ed04f76ee4cb4c86b3c793a981fa57a6bb9de8f4fccca
    - name: ind.cora.tx
      blake3: 299aece038fe2e4db1094291e67b78fb6a7be99bca95938f110c28fa17751924
    - name: ind.cora.ty
      blake3: cb5548bcfded659b40dc9a208109f7740c92cde6e9e4c45d3d6299749de57507
    - name: ind.cora.y
      blake3: 98de7adfef0243fa59c8bd4c7c93ef842570700959e7f608542afd8a735dc8c1
    - name: ind.cora.graph
      blake3: 508c0fb8d50fdff37f0cf84025f1abab87850540e3ed4abf21ab055dca95c73a
    - name: ind.cora.test.index
      blake3: 09585a108a29a6d287d6f29fe09b78f2c5ba08c358507106ce4401053d374a08

# Sen et al. (2008); files and split by Yang, Cohen and Salakhutdinov (2016). MIT.
citeseer:
  format: planetoid
  counts: {nodes: 3327, edges: 4552, features: 3703, classes: 6}
  url: https://github.com/kimiyoung/planetoid/raw/master/data/
  mirror: kimiyoung/planetoid/data/
  files:
    - name: ind.citeseer.allx
      blake3: ec19288299b2ae1657fcd994fdc2dfa83ebbda774d52226976fa08596a3adb90
    - name: ind.citeseer.ally
      blake3: 8dd5bf638aa28d7bfe5e96b246f67c5a5cc77ca20840eeb68f281422d5a22c39
    - name: ind.citeseer.tx
      blake3: c83b5d32b727ee143a9c56e6f0c448ff2b98e69834bbfc69cfc464cd66c41d7b
    - name: ind.citeseer.ty
      blake3: 6cca4df7b16338c74980170599e3661eca0e8a318ce4835b4979da60cb84a283
    - name: ind.citeseer.y
      blake3: da701190fc47d2dc8673e8327e6825ae279f0971d0f3bf3bf83151ee81b9af3e
    - name: ind.citeseer.graph
      blake3: 07148df5afba091e7d6d2c122a2cbb841c64854e15dc865dbfccd680136176ca
    - name: ind.citeseer.test.index
      blake3: 1c7e3b52df212f9f7c64dcde4f201fde5b82959f0b9494a79dbd72a81bcf0a56

# Namata et al. (2012); files and split by Yang, Cohen and Salakhutdinov (2016). MIT.
pubmed:
  format: planetoid
  counts: {nodes: 19717, edges: 44324, features: 500, classes: 3}
  url: https://github.com/kimiyoung/planetoid/raw/master/data/
  mirror: kimiyoung/planetoid/data/
  files:
    - name: ind.pubmed.allx
      blake3: fc8f606ff0f23dea07341666f449549d71b99b68f13fb8fbd2124666bd8cb306
    - name: ind.pubmed.ally
      blake3: fb5c23442eb585e48df97965f5b92ca0c2d1ffb2a0936474b314bbab0afa487c
    - name: ind.pubmed.tx
      blake3: f0bc2577c968d152c9ccf03c4c7ad7d6a4e634491b0cf680c272c9f08f434786
    - name: ind.pubmed.ty
      blake3: 3fd0c59f95779c8a1f334706815621a34f7dff1ad72ad9284fb617cd99b653ad
    - name: ind.pubmed.y
      blake3: 679f9919a9e964810adc35e82a4fb60aafacc8e84241dba0428ec9c39d049d1a
    - name: ind.pubmed.graph
      blake3: f66f6599eb4cd0808ec52315be598c883314c79392056f1b497243d453ffb226
    - name: ind.pubmed.test.index
      blake3: a48d52473c6a3a614ec564f79ad658f072c61e04140003a5621342a50dd78057

# Shchur et al. (2018), from McAuley et al. (2015). MIT.
photo:
  format: gnn-benchmark
  counts: {nodes: 7650, edges: 119081, features: 745, classes: 8}
  url: https://github.com/shchur/gnn-benchmark/raw/master/data/npz/
  mirror: shchur/gnn-benchmark/data/npz/
  files:
    - name: amazon_electronics_photo.npz
      blake3: e79785451ae1c2cfc6526dcfb3f455b421d7271294405e258b9603f2197f7223

# Shchur et al. (2018), from McAuley et al. (2015). MIT.
computers:
  format: gnn-benchmark
  counts: {nodes: 13752, edges: 245861, features: 767, classes: 10}
  url: https://github.com/shchur/gnn-benchmark/raw/master/data/npz/
  mirror: shchur/gnn-benchmark/data/npz/
  files:
    - name: amazon_electronics_computers.npz
      blake3: 0898ec6e2781edfd53d558bb861412e8fa8c2020ad5074c4a893251953b6c83b

# Shchur et al. (2018), from the Microsoft Academic Graph. MIT.
cs:
  format: gnn-benchmark
  counts: {nodes: 18333, edges: 81894, features: 6805, classes: 15}
  url: https://github.com/shchur/gnn-benchmark/raw/master/data/npz/
  mirror: shchur/gnn-benchmark/data/npz/
  files:
    - name: ms_academic_cs.npz
      blake3: db4e201c623fa08b6d10556f7dff81c1b877099ebaf895a2cbd2464ab7f15e8e

# Shchur et al. (2018), from the Microsoft Academic Graph. MIT.
physics:
  format: gnn-benchmark
  counts: {nodes: 34493, edges: 247962, features: 8415, classes: 5}
  url: https://github.com/shchur/gnn-benchmark/raw/master/data/npz/
  mirror: shchur/gnn-benchmark/data/npz/
  files:
    - name: ms_academic_phy.npz
      blake3: bc34c5147a5f822ba76700ca29e07ace22648e28cd9f98dca616f718be7b5289

# Mernyei and Cangea (2020), from Wikipedia. MIT; the content is CC BY-SA.
wikics:
  format: wikics
  counts: {nodes: 11701, edges: 215603, features: 300, classes: 10}
  url: https://github.com/pmernyei/wiki-cs-dataset/raw/master/dataset/
  mirror: pmernyei/wiki-cs-dataset/dataset/
  files:
    - name: data.json

# Zeng et al. (2020), from SNAP's Flickr and NUS-WIDE. The hashes are those of a public copy.
flickr:
  format: graphsaint
  counts: {nodes: 89250, edges: 449878, features: 500, classes: 7}
  mirror: GraphSAINT/flickr/
  files:
    - name: adj_full.npz
      blake3: de9d110ba2e1c23a13b0b2cda1defb7f366e6997a83db9e711913d29a820e0c3
      url: https://drive.usercontent.google.com/download?id=1crmsTbd1-2sEXsGwa2IKnIB7Zd3TmUsy&confirm=t
    - name: class_map.json
      blake3: 3fadcda12454f2bd17c5748c06c0782799d8795ec3c7ca8dc63404164848f12f
      url: https://drive.usercontent.google.com/download?id=1uxIkbtg5drHTsKt-PAsZZ4_yJmgFmle9&confirm=t
    - name: role.json
      blake3: 672016b7290564e6cc2a3fb7689edc76432e7be6ea805582f04a8613d4ab31f8
      url: https://drive.usercontent.google.com/download?id=1htXCtuktuCW8TR8KiKfrFDAxUgekQoV7&confirm=t
    - name: feats.npy
      url: https://drive.usercontent.google.com/download?id=1join-XdvX3anJU_MLVtick7MgeAQiWIZ&confirm=t
      only_features: true

# Chami et al. (2019), from OpenFlights (ODbL).
airport:
  format: airport
  counts: {nodes: 3188, edges: 18630, features: 4, classes: 4}
  url: https://github.com/HazyResearch/hgcn/raw/master/data/airport/
  mirror: HazyResearch/hgcn/data/airport/
  files:
    - name: airport.p
      blake3: 8e0139b514877299f34a7e3192967e1eb4d5560b4412768b312c1e3a941f1820

# A simulation by Chami et al. (2019).
disease_nc:
  format: disease
  counts: {nodes: 1044, edges: 1043, features: 1000, classes: 2}
  url: https://github.com/HazyResearch/hgcn/raw/master/data/disease_nc/
  mirror: HazyResearch/hgcn/data/disease_nc/
  files:
    - name: disease_nc.edges.csv
      blake3: d56edb03e1d68e8a062b9b3123acaf399ae87f4b78d278890d6f3025fab99288
    - name: disease_nc.labels.npy
      blake3: 23ca1cbd95f78d90c45b3b111b5a5997d277143e42c5b353462e69542079f69a
    - name: disease_nc.feats.npz
      only_features: true

# A simulation by Chami et al. (2019).
disease_lp:
  format: disease
  counts: {nodes: 2665, edges: 2664, features: 11, classes: 2}
  url: https://github.com/HazyResearch/hgcn/raw/master/data/disease_lp/
  mirror: HazyResearch/hgcn/data/disease_lp/
  files:
    - name: disease_lp.edges.csv
      blake3: 35d007a40a7bcdc36771301fc41c2424ec3e18af0ea870923bad39e310888cbd
    - name: disease_lp.labels.npy
      blake3: 3a9c984d5657bdd10d6a339c2c2c15002f28a45c1cc592b85a9c0a19672e24ff
    - name: disease_lp.feats.npz
      blake3: 2cb9798e0edf1fefe100d2fd601d622667f43fab35ea0fb2add1442a6358aab6
      only_features: true
