"""The job's cores and memory, under each kind of limit."""

import os

import pytest

from hagglegym.envs.core import limits
from hagglegym.evaluate.play import workers

GIB = 2**30


@pytest.fixture
def host(tmp_path, monkeypatch):
    """It has 256 GiB, and the job is bound to 16 of its cores. `host(groups, files)` sets up its cgroups."""
    monkeypatch.setattr(os, "environ", {})
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(16)), raising=False)
    monkeypatch.setattr(os, "sysconf", {"SC_PHYS_PAGES": 2**26, "SC_PAGE_SIZE": 4096}.get, raising=False)
    monkeypatch.setattr(limits, "OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(limits, "CGROUP_ROOT", tmp_path)

    def set_up(groups, files):
        for name, text in {"own": groups, **files}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{text}\n")

    return set_up


VERSION_1 = "5:memory:/docker/1\n4:cpu,cpuacct:/docker/1\n1:name=systemd:/"
CGROUPS = {
    "version 2 without limits": ("0::/", {"cpu.max": "max 100000", "memory.max": "max"}, 16, 256),
    "version 2 in a container": ("0::/", {"cpu.max": "150000 100000", "memory.max": 4 * GIB}, 2, 4),
    "version 2 above the job": (
        "0::/job/step",
        {"job/cpu.max": "300000 100000", "job/memory.max": 8 * GIB, "job/step/memory.max": 9 * GIB},
        3,
        8,
    ),
    "version 1 without limits": (
        VERSION_1,
        {
            "cpu,cpuacct/docker/1/cpu.cfs_quota_us": -1,
            "cpu,cpuacct/docker/1/cpu.cfs_period_us": 100000,
            "memory/docker/1/memory.limit_in_bytes": 2**63 - 4096,
        },
        16,
        256,
    ),
    "version 1 in a container, which sees its group as the root": (
        VERSION_1,
        {
            "cpu,cpuacct/cpu.cfs_quota_us": 50000,
            "cpu,cpuacct/cpu.cfs_period_us": 100000,
            "memory/memory.limit_in_bytes": GIB,
        },
        1,
        1,
    ),
}


@pytest.mark.parametrize("case", CGROUPS)
def test_cgroups(host, case):
    groups, files, cores, gib = CGROUPS[case]
    host(groups, files)
    assert (limits.cores(), limits.memory()) == (cores, gib * GIB)


@pytest.mark.parametrize(
    "variables, cores, gib",
    [
        ({}, 16, 256),
        ({"CPUS_PER_TASK": "4", "CPUS_ON_NODE": "8", "MEM_PER_CPU": "1024"}, 4, 8),
        ({"CPUS_ON_NODE": "32", "MEM_PER_NODE": "2048"}, 16, 2),
        ({"CPUS_PER_TASK": "", "MEM_PER_NODE": "0"}, 16, 256),
    ],
)
def test_slurm(host, variables, cores, gib):
    os.environ.update({f"SLURM_{name}": value for name, value in variables.items()})
    assert (limits.cores(), limits.memory()) == (cores, gib * GIB)


def test_workers_are_as_many_as_the_job_has_cores(host, monkeypatch):
    sizes = []
    pool = workers.ThreadPoolExecutor
    monkeypatch.setattr(workers, "ThreadPoolExecutor", lambda size, **rest: sizes.append(size) or pool(size, **rest))
    os.environ["SLURM_CPUS_PER_TASK"] = "3"
    assert list(workers.map_in_order(abs, [(-1,)], None)) == [1] and sizes == [3]
