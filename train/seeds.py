"""The same plan under several seeds, on local processes or a Ray cluster."""

import copy
import tempfile
from dataclasses import replace
from pathlib import Path

from hagglegym.baselines.policies.names import run_source
from hagglegym.baselines.policies.runs import load_run
from hagglegym.baselines.runs.folder import write_atomically
from hagglegym.envs.core.errors import whole_number
from hagglegym.envs.core.files import LOCK, held, require_unused, write_file
from hagglegym.evaluate.experiments.train import Seeds, evaluate_seeds
from hagglegym.evaluate.play.workers import Cluster, Workers, map_in_order
from hagglegym.evaluate.report.documents import save_each
from hagglegym.train.folder import claimed
from hagglegym.train.run import Plan, train

MAX_SEEDS = 100

Files = dict[Path, bytes]


def train_seeds(plan: Plan, out: Path, count: int, *, resume: bool, workers: Workers) -> Seeds:
    """Each seed gets a run folder inside `out`. Without `workers` they train one after another."""
    if not resume:
        require_unused(out)
    with held(out):
        return _train_all(plan, out, count, resume, workers)


def _train_all(plan: Plan, out: Path, count: int, resume: bool, workers: Workers) -> Seeds:
    plans = [
        replace(plan, seed=plan.seed + step, network=copy.deepcopy(plan.network))
        for step in range(whole_number("seeds", count, 2, MAX_SEEDS))
    ]
    folders = [out / f"seed_{each.seed}" for each in plans]
    if not resume:
        require_unused(out)  # another job may have come and gone meanwhile
    if isinstance(workers, Cluster):
        on_gpu = plan.device.startswith("cuda")
        cluster = replace(workers, threads=plan.recipe.threads, gpus=int(on_gpu))
        device = "cuda" if on_gpu else plan.device  # a task sees only the GPU that it reserved
        jobs = ((replace(each, device=device), _read(folder)) for each, folder in zip(plans, folders, strict=True))
        for folder, files in zip(folders, map_in_order(_train_elsewhere, jobs, cluster), strict=True):
            with claimed(folder, resume):
                _write(folder, files)
    else:  # on processes, since Stable-Baselines3 draws from global generators
        local_jobs = ((each, folder, resume) for each, folder in zip(plans, folders, strict=True))
        list(map_in_order(_train_here, local_jobs, workers or 1, processes=True))
    runs = [load_run(plan.matchup.game, run_source(folder), str(folder), plan.network) for folder in folders]
    summary = evaluate_seeds(
        plan.matchup, runs, plan.rivals, deals=plan.recipe.final_deals, seed=plan.seed, workers=workers
    )
    save_each(summary, lambda: write_file(out / "seeds.json", summary.to_json().encode()))
    return summary


def _train_here(plan: Plan, folder: Path, resume: bool) -> None:
    train(plan, folder, resume=resume, workers=1)


def _train_elsewhere(plan: Plan, files: Files) -> Files:
    """A cluster's nodes need share no disk: the folder travels with the job."""
    with tempfile.TemporaryDirectory() as scratch:
        _write(folder := Path(scratch, f"seed_{plan.seed}"), files)
        _train_here(plan, folder, resume=True)
        return _read(folder)


def _read(folder: Path) -> Files:
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file() and p.name != LOCK}


def _write(folder: Path, files: Files) -> None:
    for name in sorted(files, key=lambda path: path.name != "run.json"):  # once that exists, the folder can resume
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(folder / name, files[name])
