"""How many cores this process can really use."""

import math
import os
from pathlib import Path


def usable_cpus(root: Path = Path("/")) -> int:
    """The cores it may run on, or its control group's CPU limit if that is lower."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, min([cores, *_limits(root)]))


def _limits(root: Path) -> list[int]:
    mount = root / "sys/fs/cgroup"
    folders = {mount, mount / "cpu"}
    for line in _read(root / "proc/self/cgroup").splitlines():
        _, controllers, path = line.split(":", 2)
        if not controllers or "cpu" in controllers.split(","):
            # A limit on any ancestor binds too.
            group = Path(path.lstrip("/"))
            folders |= {mount / ("cpu" if controllers else "") / folder for folder in (group, *group.parents)}
    limits = []
    for folder in folders:
        version_1 = f"{_read(folder / 'cpu.cfs_quota_us')} {_read(folder / 'cpu.cfs_period_us')}"
        match (_read(folder / "cpu.max") or version_1).split():
            case [quota, period] if quota.isdigit():
                limits.append(math.ceil(int(quota) / int(period)))
    return limits


def _read(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:
        return ""
