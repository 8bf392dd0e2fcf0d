"""A user's own files, as Python's libraries write them."""

import gzip
import io
import os
import re
import resource
import zipfile
import zlib

import networkx
import numpy
import pandas
import pyarrow
import pyarrow.parquet
import pytest
import scipy.io
import scipy.sparse
from conftest import ROOT, User


def test_every_published_dialect_gives_its_counts(renorm, reference):
    folder = reference / "data/dialects"
    rows = [line.split("|")[1:] for line in (folder / "SOURCES.md").read_text().splitlines()]
    rows = [row for row in rows if row and (folder / row[0].strip()).is_file()]
    assert len(rows) == len(list(folder.iterdir())) - 1
    names = ["nodes", "records", "loops", "edges", "largest_nodes", "largest_edges"]
    for row in rows:
        found = renorm("inspect", folder / row[0].strip(), "--json")
        assert [found[name] for name in names] == list(
            map(int, re.findall(r"\d+", " ".join(row[3:8])))
        )


@pytest.mark.parametrize(("name", "least"), [("cora", 0.86), ("pubmed", 0.87)])
def test_citation_graphs_as_csv_files(renorm, reference, tmp_path, name, least):
    folder = reference / "data/graphs" / name
    nodes = pandas.read_parquet(folder / "nodes.parquet").sort_values("id")
    truth = pandas.Series([f"topic {label}" for label in nodes.label], [f"p{n}" for n in nodes.id])
    ("p" + pandas.read_parquet(folder / "edges.parquet").astype(str)).to_csv(
        tmp_path / "e.csv", index=False
    )
    features = scipy.sparse.load_npz(folder / "features.npz").toarray()
    pandas.DataFrame(features, truth.index).add_prefix("w").to_csv(
        tmp_path / "f.csv", index_label="id"
    )
    given = truth.sample(frac=0.6, random_state=0)
    given.rename("label").to_csv(tmp_path / "l.csv", index_label="id")

    renorm("fit", "--edges", "e.csv", "--features", "f.csv", "--labels", "l.csv", "-o", "model")
    renorm("predict", "model", "--edges", "e.csv", "--features", "f.csv", "-o", "out.csv")
    out = pandas.read_csv(tmp_path / "out.csv", index_col="id")
    assert len(out) == len(truth) and numpy.allclose(out.filter(like="p_").sum(axis=1), 1)
    rest = truth.drop(given.index)
    assert (out.label[rest.index] == rest).mean() >= least


def test_every_kind_of_file_gives_the_same_predictions(renorm, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    graph = networkx.Graph(networkx.planted_partition_graph(3, 40, 0.2, 0.01, seed=0).edges)
    ids = numpy.arange(len(graph))
    x = numpy.random.default_rng(0).normal(ids[:, None] // 40, 1, (len(ids), 3)).astype("float32")
    table = pandas.DataFrame(x, columns=["a", "b", "c"]).assign(id=ids, y=ids // 40)[::-1]
    table.to_csv("nodes.csv", index=False)
    table.to_parquet("nodes.parquet")
    pandas.DataFrame({"id": ids, "v": list(x)}).to_parquet("vectors.parquet")
    numpy.save("x.npy", numpy.asfortranarray(x))
    numpy.save("y.npy", ids // 40)
    numpy.savez_compressed("x.npz", x=x[::-1], ids=ids[::-1].astype(str))
    numpy.savez("y.npz", y=(ids // 40).astype(str), ids=ids)
    scipy.sparse.save_npz("sparse.npz", scipy.sparse.csc_array(x))

    networkx.write_edgelist(graph, "edges.txt.gz")
    networkx.write_pajek(graph, "edges.net")
    scipy.sparse.save_npz("edges.npz", networkx.to_scipy_sparse_array(graph, ids, format="coo"))
    numpy.save("edges.npy", numpy.array(graph.edges).T)
    networkx.set_node_attributes(graph, table.set_index("id").astype(object).to_dict("index"))
    networkx.write_gml(graph, "all.gml")
    networkx.write_graphml(graph, "all.graphml")

    def predictions(edges, features, labels):
        files = ["--edges", edges, "--features", features]
        renorm("fit", *files, "--labels", labels, "-o", "model")
        return renorm("predict", "model", *files)

    expected = predictions("edges.txt.gz", "nodes.csv", "nodes.csv")
    for files in [
        ("edges.net", "nodes.parquet", "nodes.parquet"),
        ("edges.npz", "x.npy", "y.npy"),
        ("edges.npy", "x.npz", "y.npz"),
        ("all.gml", "sparse.npz", "all.graphml"),
        ("all.gml", "vectors.parquet", "y.npy"),
        ("all.gml", "all.gml", "all.gml"),
        ("all.graphml", "all.graphml", "all.graphml"),
    ]:
        assert predictions(*files) == expected, files

    scipy.io.mmwrite("edges.mtx", networkx.to_scipy_sparse_array(graph, ids), symmetry="symmetric")
    assert predictions("edges.mtx", "x.npy", "y.npy").count("\n") == len(ids) + 1


def bombs():
    packer = zlib.compressobj(wbits=31)
    member = packer.compress(b"1 2\n" * (16 << 20)) + packer.flush()
    yield "long.gz", member * 130, "over 8 GiB"
    yield "deep.gml", b"graph [ " + b"a [ " * 10**6, "nest over 64"
    yield "deep.graphml.gz", gzip.compress(b"<graphml>" * 10**6), "nest over 64"
    yield (
        "vast.mtx",
        b"%%MatrixMarket matrix coordinate pattern general\n2000000000 2000000000 1\n1 2\n",
        "declares",
    )
    yield "vast.net", b"*Vertices 2000000000\n*Edges\n1 2\n", "declares"

    file = io.BytesIO()
    header = {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)}
    numpy.lib.format.write_array_header_1_0(file, header)
    yield "vast.npy", file.getvalue(), "cannot be 0 bytes"
    file = io.BytesIO()
    scipy.sparse.save_npz(file, scipy.sparse.coo_array(([1], ([0], [1])), shape=(2 * 10**9,) * 2))
    yield "vast.npz", file.getvalue(), "declares"
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("format.npy", b"x")
        archive.filelist[0].file_size = 10**12
    yield "long.npz", file.getvalue(), "over 8 GiB"
    file = io.BytesIO()
    empty = pyarrow.nulls(1 << 26)
    table = pyarrow.table({"src": empty, "dst": empty})
    pyarrow.parquet.write_table(pyarrow.concat_tables([table] * 17), file)
    yield "long.parquet", file.getvalue(), "over 8 GiB"


def test_files_that_ask_too_much_are_refused_within_a_gigabyte(tmp_path):
    user = User(
        tmp_path, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (1 << 30,) * 2)
    )
    for name, content, phrase in bombs():
        (tmp_path / name).write_bytes(content)
        user("inspect", name, status=2)
        assert phrase in user.said and name in user.said


def test_the_example_model_is_scored_by_our_stage(tmp_path):
    user = User(tmp_path, {"PATH": os.environ["PATH"], "RENORM_STORE": "store"})
    pipeline = ROOT / "examples/pyg_model/pipeline.yaml"
    user("run", pipeline)
    assert [row["accuracy"] > 0.85 for row in user("results", "-f", "json")] == [True, True]
    assert user("run", pipeline, "--json")["ran"] == 0


def test_a_coarsener_in_python_feeds_our_trainer(tmp_path):
    (tmp_path / "pairs.py").write_text("""
import json, os, pandas
task = json.load(open(os.environ["RENORM_TASK"]))
edges = pandas.read_parquet(task["inputs"]["graph"])
angles = pandas.read_parquet(task["inputs"]["coordinates"]).theta
block = (angles.rank(method="first").astype(int) - 1) // 2
block.to_frame("block").to_parquet(task["outputs"]["blocks"])
edges.apply(lambda ends: block.values[ends]).to_parquet(task["outputs"]["graph"])
counts = pandas.DataFrame({"measure": ["pairs"], "value": [block.nunique()]})
counts.to_parquet(task["outputs"]["counts"])
""")
    (tmp_path / "pipeline.yaml").write_text("""
stages:
  generate: {nodes: 1000}
  split: {labels: generate}
  pairs:
    uses: command
    run: [python, pairs.py]
    inputs: {graph: generate, coordinates: generate}
    outputs: {graph: graph, blocks: blocks, counts: scores}
  train: {graph: pairs, blocks: pairs, features: generate, labels: split.train}
  transfer: {weights: train, graph: generate, features: generate}
  score: {predictions: transfer, labels: split.test}
""")
    user = User(tmp_path, {"PATH": os.environ["PATH"]})
    user("run")
    (row,) = user("results", "-f", "json")
    assert row["pairs"] == 500 and row["accuracy"] > 0.8
