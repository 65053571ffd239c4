"""Running a job's shards on a Dask cluster."""

from collections.abc import Iterator

from reopt.shards.job import Finished, Job
from reopt.support.errors import MissingExtraError, SettingError, UserError

_SECONDS_TO_CONNECT = 10
_SECONDS_FOR_A_WORKER = 60


class ClusterError(UserError):
    """The cluster could not finish a job."""


def on_cluster(job: Job, names: list[str], address: str) -> Iterator[Finished]:
    """Each shard as it finishes. Dask gives the shards of a worker that dies to another."""
    try:
        from dask import delayed
        from distributed import Client, KilledWorker, as_completed
        from distributed.client import FutureCancelledError
    except ImportError:
        raise MissingExtraError("--scheduler", "dask") from None
    try:
        client = Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SettingError(f"No Dask scheduler answers at {address} ({error}). Check --scheduler.") from None
    again = "The finished shards are kept: run the same command again."
    with client:
        try:
            client.wait_for_workers(1, timeout=_SECONDS_FOR_A_WORKER)
            # As a task, unlike scattered data, the job is sent once and outlives the workers that hold it.
            shared = client.compute(delayed(job, traverse=False, pure=False))
            futures = [client.submit(Job.run, shared, name, pure=False) for name in names]
            for future in as_completed(futures, loop=client.loop):
                yield future.result()
        except KilledWorker:
            raise ClusterError(
                f"Workers keep dying on a shard. Give them more memory, or split it. {again}"
            ) from None
        except (FutureCancelledError, OSError) as error:
            raise ClusterError(
                f"The cluster at {address} has no workers or has gone ({error}). {again}"
            ) from None
