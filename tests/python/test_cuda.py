"""The CUDA build, with the real compiler but on the host; see `cuda_host.cpp`.

RENORM_TEST_CUDA_BINARY names that build, and CUDA_ROOT the toolkit.
"""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SMALL = [
    "--set",
    "dataset=data",
    "--set",
    "method=gr,arcs",
    "--set",
    "level=0,2",
    "--set",
    "epochs=30",
]


@pytest.fixture(scope="session")
def driver(tmp_path_factory):
    """A folder with the stand-in, under the names of the libraries that it replaces."""
    folder, source = (
        tmp_path_factory.mktemp("driver"),
        (ROOT / "libs/device/src/prelude.cu").read_text(),
    )
    for index, path in enumerate(ROOT.glob("libs/*/src/*/kernels.cu")):
        text = path.read_text()
        names = re.findall(r"^KERNEL (\w+)", text, re.MULTILINE)
        enrolled = " && ".join(f'enrol("{name}", {name})' for name in names)
        source += f"namespace module{index} {{\n{text}\nbool enrolled = {enrolled};\n}}\n"
    (folder / "kernels.inc").write_text(source)
    flags = [
        "-std=c++20",
        "-O2",
        "-shared",
        "-fPIC",
        "-fsanitize=alignment,bounds",
        "-fsanitize-undefined-trap-on-error",
    ]
    stand_in = Path(__file__).with_name("cuda_host.cpp")
    subprocess.run(
        ["c++", *flags, "-I", folder, stand_in, "-o", folder / "libcuda.so.1"], check=True
    )
    return folder


@pytest.fixture
def cuda(driver, tmp_path):
    def run(*arguments, status=0, **variables):
        # Preloading puts the stand-in's cuBLAS before the real one.
        environment = {
            "RENORM_OFFLINE": "1",
            "LD_PRELOAD": str(driver / "libcuda.so.1"),
            "LD_LIBRARY_PATH": f"{driver}:{os.environ['CUDA_ROOT']}/lib",
        }
        command = [os.environ["RENORM_TEST_CUDA_BINARY"], *map(str, arguments)]
        done = subprocess.run(
            command, cwd=tmp_path, env=environment | variables, capture_output=True, text=True
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done

    run("generate", "--nodes", 1000, "--features", 100, "-o", "data")
    return run


def test_the_doctor_finds_every_operation_equal(cuda):
    report = cuda("doctor", "--require-gpu").stdout
    assert "host stand-in" in report and report.count("  ok  ") == 24, report


def test_the_pipeline_gives_the_cpus_accuracy(cuda):
    cuda(
        "run",
        *SMALL,
        "--set",
        "device=cpu,cuda",
        "--set",
        "embed.device=cpu",
        "--set",
        "train.validation=0.2",
    )
    rows = json.loads(cuda("results", "--format", "json").stdout)
    on_cpu, on_gpu = ([row for row in rows if row["device"] == d] for d in ["cpu", "cuda"])
    assert len(on_gpu) >= 12
    for expected, found in zip(on_cpu, on_gpu, strict=True):
        assert found["accuracy"] == pytest.approx(expected["accuracy"], abs=0.01)


def test_the_embedding_has_the_cpus_quality(cuda):
    expected, found = (
        json.loads(
            cuda("embed", "data", "--device", d, "--truth", "data/truth.inf_coord", "--json").stdout
        )
        for d in ["cpu", "cuda"]
    )
    assert found["log_likelihood"] == pytest.approx(expected["log_likelihood"], rel=0.02)
    assert found["c_score"] > 0.95


def test_an_epoch_copies_no_data(cuda):
    def copies(epochs):
        done = cuda(
            "run",
            *SMALL,
            "--set",
            "level=0",
            "--set",
            "device=cuda",
            "--set",
            f"epochs={epochs}",
            "--store",
            f"store{epochs}",
        )
        return [
            int(count)
            for count in re.search(r"copies: (\d+) to the host, (\d+)", done.stderr).groups()
        ]

    # For each step of three models, one number goes each way: its loss, which is read afterwards,
    # and the 1 with which dfdx starts the backward pass.
    few, many = copies(2), copies(12)
    assert many == [count + 3 * 10 for count in few]


def test_cuda_without_a_gpu_is_an_error(cuda):
    done = cuda("run", *SMALL, "--set", "device=cuda", status=1, CUDA_VISIBLE_DEVICES="")
    assert "CUDA found no usable GPU" in done.stderr


def test_both_builds_share_one_cache(cuda, renorm):
    cuda("run", *SMALL, "--set", "device=cpu,cuda", "--set", "model=gcn")
    assert (
        renorm("run", *SMALL, "--set", "device=cpu,cuda", "--set", "model=gcn", "--json")["ran"]
        == 0
    )
