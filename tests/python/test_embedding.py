"""Embeddings, judged by an independent scorer that sums over all pairs."""

import json
import subprocess
import sys

import pytest

SYNTHETIC = ["n2000_g2.5_b1.5", "n4000_g2.5_b1.5", "n8000_g2.5_b1.5", "n4000_g3.5_b1.5"]


def score(reference, *files):
    script = reference / "tools/score_embedding.py"
    return json.loads(subprocess.check_output([sys.executable, script, "--json", *files]))


@pytest.mark.parametrize("name", [*SYNTHETIC, "n4000_g2.5_b2.5"])
def test_synthetic_graphs_beat_mercator_and_the_truth(renorm, reference, tmp_path, name):
    edges, truth, theirs = (
        reference / f"data/mercator/s1_{name}.{kind}" for kind in ["edge", "truth", "inf_coord"]
    )
    own = renorm("embed", edges, "--truth", truth, "--json", "-o", "found")
    judged = score(reference, edges, tmp_path / "found.inf_coord", truth)
    assert judged["log_likelihood"] >= judged["truth_log_likelihood"]
    assert judged["beta"] == pytest.approx(float(name.split("_b")[1]), rel=0.04)
    assert judged["c_score"] >= score(reference, edges, theirs, truth)["c_score"]

    assert own["log_likelihood"] == pytest.approx(judged["log_likelihood"], rel=2e-3)
    assert own["c_score"] == pytest.approx(judged["c_score"], abs=1e-3)
    assert own["greedy_success"] == pytest.approx(judged["greedy_success"], abs=0.02)


@pytest.mark.parametrize(
    ("name", "likelihood", "beta", "greedy"),
    [("cora", -13_400, 1.591, 0.075), ("pubmed", -166_000, 1.163, 0.043)],
)
def test_real_graphs_beat_mercator(renorm, reference, tmp_path, name, likelihood, beta, greedy):
    edges = reference / f"data/mercator/{name}.edge"
    renorm("embed", edges, "-o", "found")
    judged = score(reference, edges, tmp_path / "found.inf_coord")
    assert judged["log_likelihood"] > likelihood and judged["greedy_success"] > greedy
    assert judged["beta"] == pytest.approx(beta, rel=0.1)


def test_mercators_own_coordinates_are_read(renorm, reference):
    edges, theirs = (reference / f"data/mercator/cora.{kind}" for kind in ["edge", "inf_coord"])
    kept = renorm("embed", edges, "-r", theirs, "-f", "-k", "--json", "-o", "kept")
    assert kept["log_likelihood"] == pytest.approx(-19_313, rel=2e-3)
    polished = renorm("embed", edges, "-r", theirs, "--json", "-o", "polished")
    assert polished["log_likelihood"] > -18_000
