"""What renorm writes opens in the usual libraries."""

import duckdb
import pandas
import polars
import scipy.sparse


def test_every_artifact_is_plain_parquet(renorm, tmp_path):
    renorm("run", "--set", "level=0,2", "--set", "epochs=2")
    artifacts = list(tmp_path.glob(".renorm/artifacts/*/*.parquet"))
    assert len(artifacts) > 20
    for path in artifacts:
        shape = pandas.read_parquet(path).shape
        assert shape[0] > 0 and shape == polars.read_parquet(path).shape
        assert duckdb.read_parquet(str(path)).shape == shape


def test_a_generated_folder_opens_in_pandas_and_scipy(renorm, tmp_path):
    renorm("generate", "--nodes", 500, "--features", 40, "-o", "data")
    edges = pandas.read_parquet(tmp_path / "data/edges.parquet")
    assert (edges.src < edges.dst).all() and 2000 < len(edges) < 3000
    assert list(pandas.read_parquet(tmp_path / "data/nodes.parquet").id) == list(range(500))
    assert scipy.sparse.load_npz(tmp_path / "data/features.npz").shape == (500, 40)
