"""A Slurm cluster of one node on loopback, which takes root to start."""

import contextlib
import os
import socket
import subprocess
import tempfile
from pathlib import Path

from conftest import free_port, wait_for


@contextlib.contextmanager
def running():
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
