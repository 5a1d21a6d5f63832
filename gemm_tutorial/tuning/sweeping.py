"""Compile, check, time and rank many instances of the template."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, ThreadPoolExecutor, as_completed
from contextlib import ExitStack, closing, contextmanager
from itertools import islice
from pathlib import Path

from tqdm import tqdm

from .. import devices
from ..config import GemmConfig
from ..devices.base import Device
from ..errors import ArgumentError, Error
from ..problem import Shape, require_shape
from . import pruning
from .journal import Journal, open_journal
from .ranking import Sweep
from .trial import Trial, compile_ahead, run_trial

MAX_INSTANCES = 20_000
_WORTH_A_POOL = 4  # instances: a new process takes about as long to start as one does to try


def sweep(
    configs: Iterable[GemmConfig],
    m: int,
    n: int,
    k: int,
    device: str | Device | None = None,
    executor: Executor | None = None,
    *,
    quick: bool = False,
    journal: str | Path | None = None,
) -> Sweep:
    """Rank `configs` on an M×N×K problem. Run it again after an interruption, and it resumes.

    `executor` is any concurrent.futures executor; the default has a process for each core.
    `quick` tries only the few instances that arithmetic favours.
    `journal` is the file that holds the timed trials; the default is in the build cache.
    """
    instances, shape = _instances(configs), require_shape((m, n, k), least=1)
    if executor is not None and not isinstance(executor, Executor):
        raise ArgumentError(
            f"executor must be a concurrent.futures.Executor, not {type(executor).__name__}. "
            "For Dask, give client.get_executor()."
        )
    chosen = devices.device(device)
    trials: dict[GemmConfig, Trial] = {}
    resumed = 0
    total = min(len(instances), pruning.BUDGET) if quick else len(instances)
    with ExitStack() as stack:
        record = stack.enter_context(open_journal(journal, chosen, shape))
        bar = stack.enter_context(tqdm(total=total, unit="kernel", delay=1, leave=False))
        for batch in pruning.batches(instances, shape, chosen, trials) if quick else [instances]:
            known = {config: trial for config in batch if (trial := record.find(config))}
            trials |= known
            resumed += len(known)
            bar.update(len(known))
            if left := [config for config in batch if config not in known]:
                executor = executor or stack.enter_context(_own_executor(total - resumed))
                running = stack.enter_context(closing(_run(left, shape, chosen, executor, record)))
                for trial in running:
                    trials[trial.config] = trial
                    bar.update()
        if not chosen.predicted and journal is None:
            record.forget()  # asking a GPU again means measuring again
    return Sweep.of(
        (trials[config] for config in instances if config in trials),
        shape=shape,
        device=chosen.model,
        predicted=chosen.predicted,
        pruned=len(instances) - len(trials),
        resumed=resumed,
    )


def _instances(configs: Iterable[GemmConfig]) -> list[GemmConfig]:
    if isinstance(configs, str | Path) or not isinstance(configs, Iterable):
        raise ArgumentError("configs must be a list of GemmConfig, such as gt.load_configs gives.")
    instances = list(islice(configs, MAX_INSTANCES + 1))
    if len(instances) > MAX_INSTANCES:
        raise ArgumentError(f"A sweep takes at most {MAX_INSTANCES:,} instances. Split this one.")
    if not instances:
        raise ArgumentError("There are no instances to sweep. Print the configs to see why.")
    for config in instances:
        if not isinstance(config, GemmConfig):
            raise ArgumentError(f"A sweep takes GemmConfig instances, not {config!r:.60}.")
    return list(dict.fromkeys(instances))


@contextmanager
def _own_executor(instances: int) -> Iterator[Executor]:
    import loky  # unlike ProcessPoolExecutor, it does not run the caller's script again

    workers = min(loky.cpu_count(), instances)
    if workers == 1 or instances < _WORTH_A_POOL:
        with ThreadPoolExecutor(1) as thread:
            yield thread
        return
    # loky would take a worker's cache of its last few parsed kernels for a leak, and warn.
    environment = {"OPENBLAS_NUM_THREADS": "1", "LOKY_MAX_MEMORY_LEAK_SIZE": "1e9"}
    # The timeout ends workers whose parent was killed.
    pool = loky.ProcessPoolExecutor(workers, timeout=30, env=environment)
    try:
        yield pool
        pool.shutdown()  # killed workers would leave semaphores behind, and Python would warn
    finally:
        pool.shutdown(kill_workers=True)  # an interrupt does not wait for their trials


def _run(
    configs: Sequence[GemmConfig], shape: Shape, device: Device, executor: Executor, record: Journal
) -> Generator[Trial, None, None]:
    """On the simulator, workers do whole trials. A GPU's workers only compile, and this process
    runs the kernels, one at a time, so that none disturbs another's timing."""
    task = run_trial if device.predicted else compile_ahead
    pending = {executor.submit(task, config, shape, device.name): config for config in configs}
    try:
        for future in as_completed(list(pending)):
            config = pending[future]
            try:
                trial = future.result() or run_trial(config, shape, device.name)
            except BrokenExecutor as error:
                raise Error(f"A worker died ({error}). Run the sweep again to resume.") from None
            except Error:
                raise
            except Exception as error:  # such as a cluster losing the worker that had it
                trial = Trial.failed(config, error)
            record.record(trial)
            del pending[future]
            yield trial
    finally:
        for future in pending:
            succeeded = not future.cancel() and future.done() and not future.exception()
            if succeeded and (finished := future.result()):
                record.record(finished)
