"""What the benchmarks share: running a command, and printing a Markdown table."""

import json
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]


@dataclass
class Finished:
    output: str
    seconds: float
    megabytes: float

    def json(self) -> Any:
        return json.loads(self.output)


def run(*command: object) -> Finished:
    """The whole command's wall time and peak resident memory."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        child = subprocess.Popen([str(word) for word in command], stdout=output, stderr=errors)
        _, status, usage = os.wait4(child.pid, 0)
        seconds, child.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if child.returncode:
            raise SystemExit(f"{command} failed:\n{errors.read()}")
        return Finished(output.read(), seconds, usage.ru_maxrss * 1024 / 1e6)


class Store:
    """An empty store, with room for other files. It is removed with this object."""

    def __init__(self) -> None:
        self.folder = tempfile.TemporaryDirectory()
        self.path = Path(self.folder.name)

    def renorm(self, *arguments: object) -> Finished:
        return run(ROOT / "target/release/renorm", *arguments, "--store", self.path / "store")

    def pipeline(self, file: Path, settings: dict[str, object], *flags: object) -> Finished:
        sets = [word for name, value in settings.items() for word in ("--set", f"{name}={value}")]
        return self.renorm("run", file, "--json", *sets, *flags)

    def results(self) -> Any:
        return self.renorm("results", "--format", "json").json()

    def dataset(self, name: str, *options: object) -> Path:
        """The folder of a dataset of the catalogue, or of a generated graph of `name` nodes."""
        folder = self.path / "-".join(map(str, [name, *options]))
        source = ["generate", "--nodes", name, *options] if name.isdigit() else ["download", name]
        self.renorm(*source, "-o", folder)
        return folder


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*names: str) -> None:
    print()
    row(*names)
    row(*["---"] * len(names))
