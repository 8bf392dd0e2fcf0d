"""The guide's commands, the manual's links, and the release archive."""

import os
import re
import subprocess
import sys

from conftest import BINARY, ROOT, User

import slurm


def test_every_command_of_the_guide_runs(tmp_path, without_gpu):
    (tmp_path / "gpu").mkdir()
    (tmp_path / "gpu/renorm").symlink_to(os.environ["RENORM_TEST_CUDA_BINARY"])
    (folder := tmp_path / "work").mkdir()
    sections = (ROOT / "docs/guide.md").read_text().split("\n## ")[1:]
    with slurm.running() as cluster:
        for section in sections:
            on_gpu = section.startswith("Use a GPU")
            program = tmp_path / "gpu" if on_gpu else BINARY.parent
            environment = cluster | (without_gpu if on_gpu else {"RENORM_OFFLINE": "1"})
            environment |= {"PATH": f"{program}:{os.environ['PATH']}", "RENORM_SOURCE": str(ROOT)}
            blocks = re.findall(r"```(sh|python)\n(.*?)```", section, re.DOTALL)
            assert blocks, section
            for language, code in blocks:
                command = (
                    ["bash", "-ec", code] if language == "sh" else [sys.executable, "-c", code]
                )
                done = subprocess.run(
                    command, cwd=folder, env=environment, capture_output=True, text=True
                )
                assert done.returncode == 0, code + done.stderr
                assert "--remote" not in code or ": 0 ran" in done.stderr


def test_every_link_of_the_manual_leads_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), (page, path)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
                assert anchor in anchors, (page, path, anchor)


def test_the_release_archive_runs_the_main_job_outside_the_checkout(tmp_path):
    archive = os.environ["RENORM_TEST_ARCHIVE"]
    subprocess.run(["tar", "xzf", archive, "--strip-components=1", "-C", tmp_path], check=True)
    assert User(tmp_path / "work", binary=tmp_path / "bin/renorm")("run", "--json")["ran"] > 100
    assert "\\-\\-edges" in (tmp_path / "share/man/man1/renorm-fit.1").read_text()
    subprocess.run(
        ["bash", "-n", tmp_path / "share/bash-completion/completions/renorm"], check=True
    )
