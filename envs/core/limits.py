"""What this job may use, which in a container or on a cluster is less than its host has."""

import contextlib
import math
import os
from collections.abc import Iterator
from pathlib import Path

OWN_CGROUPS = Path("/proc/self/cgroup")
CGROUP_ROOT = Path("/sys/fs/cgroup")


def cores() -> int:
    """The fewest that the affinity mask, any cgroup's quota and Slurm allow."""
    limits: list[float] = [len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1]
    for group in _cgroups("cpu"):
        match _numbers(group, "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"):
            case [quota, period]:
                limits.append(quota / period)
    return math.ceil(min(*limits, _slurm("CPUS_PER_TASK"), _slurm("CPUS_ON_NODE")))


def memory() -> float:
    """Likewise, in bytes. It is infinite if nothing is known."""
    limits = [2**20 * _slurm("MEM_PER_NODE"), 2**20 * _slurm("MEM_PER_CPU") * _slurm("CPUS_ON_NODE")]
    if hasattr(os, "sysconf"):
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    for group in _cgroups("memory"):
        limits += _numbers(group, "memory.max", "memory.limit_in_bytes")
    return min(limits)


def _cgroups(controller: str) -> Iterator[Path]:
    """The folders of this process's group and of those above it, whose limits apply too."""
    for line in _text(OWN_CGROUPS).splitlines():
        _, controllers, group = line.split(":", 2)
        if not controllers or controller in controllers.split(","):  # version 2 names no controllers
            own = Path(group.lstrip("/"))
            yield from (CGROUP_ROOT / controllers / folder for folder in (own, *own.parents))


def _numbers(group: Path, *files: str) -> list[int]:
    """Without `max` and -1, which mean that there is no limit."""
    return [int(word) for file in files for word in _text(group / file).split() if word.isdecimal()]


def _text(file: Path) -> str:
    with contextlib.suppress(OSError):
        return os.fsdecode(file.read_bytes())
    return ""


def _slurm(name: str) -> float:
    """To Slurm, 0 is all that there is."""
    value = os.environ.get(f"SLURM_{name}", "")
    return (value.isdecimal() and int(value)) or math.inf
