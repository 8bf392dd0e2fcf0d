"""Sweeps on a Slurm cluster of one node, which these tests start on loopback, as root."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest
from conftest import User, free_port, wait_for

SWEEP = ["--set", "model=gcn,sage", "--set", "method=gr", "--set", "seed=0,1,2,3,4,5"]
ENDLESS = ["--set", "model=gcn", "--set", "method=gr", "--set", "epochs=1000000"]
SLURM = ["run", "--executor", "slurm", "--threads", 1, "--memory", "500MiB"]


@pytest.fixture(scope="module")
def cluster():
    """The environment in which Slurm's commands reach it."""
    host = socket.gethostname().split(".")[0]
    assert socket.gethostbyname(host).startswith("127."), "the daemons listen on the host's address"
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as daemons:
        os.chmod(folder, 0o755)
        Path(folder, "gres.conf").write_text("Name=gpu File=/dev/null\n")
        Path(folder, "slurm.conf").write_text(f"""
            ClusterName=test
            SlurmctldHost={host}(127.0.0.1)
            SlurmctldPort={free_port()}
            SlurmdPort={free_port()}
            SlurmUser=root
            AuthInfo=socket={folder}/munge.socket
            StateSaveLocation={folder}/state
            SlurmdSpoolDir={folder}/spool
            SlurmctldPidFile={folder}/slurmctld.pid
            SlurmdPidFile={folder}/slurmd.pid
            ProctrackType=proctrack/linuxproc
            TaskPlugin=task/none
            SelectType=select/cons_tres
            SelectTypeParameters=CR_CPU_Memory
            SchedulerParameters=batch_sched_delay=0,sched_interval=1
            SlurmdParameters=config_overrides
            CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
            ReturnToService=2
            GresTypes=gpu
            NodeName={host} NodeAddr=127.0.0.1 CPUs=4 RealMemory=4000 Gres=gpu:1
            PartitionName=batch Nodes={host} Default=YES
            PartitionName=accelerated Nodes={host}
        """)
        environment = {"SLURM_CONF": f"{folder}/slurm.conf", "PATH": "/usr/sbin:/usr/bin:/bin"}

        def start(*command):
            daemon = subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL)
            daemons.callback(daemon.wait)
            daemons.callback(daemon.terminate)

        subprocess.run(["mungekey", "-c", "-k", f"{folder}/munge.key"], env=environment, check=True)
        files = [f"--{name}-file={folder}/munge.{name}" for name in ["key", "pid", "log", "seed"]]
        start("munged", "-F", f"--socket={folder}/munge.socket", *files)
        wait_for(Path(folder, "munge.socket").exists)
        start("slurmctld", "-D")
        start("slurmd", "-D")
        wait_for(lambda: "idle" in ask(environment, "sinfo"))
        yield environment
        ask(environment, "scancel", "--me")
        wait_for(lambda: not queue(environment))


def ask(cluster, *command):
    return subprocess.run(command, env=cluster, capture_output=True, text=True, check=False).stdout


def queue(cluster, fields="%T"):
    return ask(cluster, "squeue", "--noheader", "--array", f"--format={fields}").splitlines()


def holders(user):
    """The process ids of the workers that hold a claim."""
    found = set()
    for claim in user.folder.glob(".renorm/claims/*"):
        with contextlib.suppress(OSError, IndexError):
            found.add(int(claim.read_text().splitlines()[1]))
    return found


def test_three_workers_of_which_one_is_killed_give_the_hashes_of_a_local_run(cluster, tmp_path):
    user, local = User(tmp_path / "it's 100% $HOME", cluster), User(tmp_path / "local")
    with user.start(*SLURM, *SWEEP, "--json", "--workers", 3, "--time", "10") as submitter:
        wait_for(lambda: len(list(user.folder.glob(".renorm/tasks/*/*"))) > 60)
        assert queue(cluster, "%T %l %m") == ["RUNNING 10:00 500M"] * 3
        os.kill(wait_for(lambda: holders(user)).pop(), signal.SIGKILL)
        output, said = submitter.communicate()
    assert submitter.returncode == 0 and "] train model=sage" in said, said
    assert json.loads(output)["ran"] == local("run", "--json", *SWEEP)["ran"]
    assert user.hashes() == local.hashes()
    assert len({task["author"]["job"] for task in user("lineage", "--json")}) == 3
    user("verify")

    assert user(*SLURM, *SWEEP, "--json")["ran"] == 0 and "submitted" not in user.said


def test_the_submitter_may_leave_and_come_back(cluster, tmp_path):
    user = User(tmp_path, cluster)
    job = user(*SLURM, *SWEEP, "--set", "epochs=5", "--workers", 6, "--detach").strip()
    wait_for(lambda: not queue(cluster))
    assert len(user("results", job, "-f", "json")) == 2 * 6 * 6
    assert user("attach", "--json")["run"] == job


def test_cancelling_cancels_the_workers(cluster, tmp_path):
    user = User(tmp_path, cluster)
    with user.start(*SLURM, *ENDLESS, "--workers", 6) as submitter:
        wait_for(lambda: holders(user))
        submitter.send_signal(signal.SIGINT)
        assert submitter.wait() == 130
    wait_for(lambda: not queue(cluster))

    user(*SLURM, *ENDLESS, "--detach")
    wait_for(lambda: holders(user))
    user("cancel")
    user("attach", status=1)
    assert "every worker ended" in user.said and not queue(cluster) and not holders(user)


def test_gpu_tasks_go_to_gpu_workers(cluster, without_gpu, tmp_path):
    user = User(tmp_path, cluster | without_gpu, os.environ["RENORM_TEST_CUDA_BINARY"])
    user("generate", "--nodes", 500, "--features", 50, "-o", "data")
    small = ["--set", "dataset=data", "--set", "model=gcn", "--set", "method=gr"]
    small += ["--set", "level=0,1", "--set", "epochs=5", "--set", "device=cuda"]
    user(*SLURM, *small, "--workers", 1, "--gpu-partition", "accelerated", "--detach")
    assert sorted(queue(cluster, "%P %b")) == ["accelerated gres:gpu:1", "batch N/A"]
    user("attach")
    for task in user("lineage", "--json"):
        on_gpu = task["task"]["parameters"].get("device") == "cuda"
        assert (
            ("-gpu " in task["author"]["job"]) == on_gpu == (" with " in task["author"]["hardware"])
        )


def test_failures_reach_the_submitter(cluster, tmp_path):
    user = User(tmp_path, cluster)
    user(*SLURM, "--partition", "none", status=2)
    assert "invalid partition" in user.said
    # This build has no CUDA, so the GPU worker fails, and the other must not wait for it.
    summary = user(*SLURM, *SWEEP, "--set", "device=cuda", "--where", "level=1", "--json", status=1)
    assert summary["failed"] == 1 and "error: embed" in user.said
