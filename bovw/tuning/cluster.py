"""Running trials on a Dask cluster. A trial cross-validates one choice of settings.

A cluster is a scheduler and its workers, which may be on other machines. Each worker is given the
pictures once. After that, a task carries only the settings to try.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from uuid import uuid4

from distributed import Client, WorkerPlugin, as_completed, get_worker

from bovw.classification.settings import Settings
from bovw.data.decode import Encoded
from bovw.data.pictures import Source
from bovw.support.errors import InputError
from bovw.tuning.cv_splits import CvSplits
from bovw.tuning.outcome import Trial
from bovw.tuning.runner import TrialRunner

#: Picture files are sent to the workers up to this many bytes in all. The rest are sent as paths.
_SENT_BYTES = 200 * 2**20
_CONNECT_SECONDS = 10
_WAIT_FOR_WORKER_SECONDS = 60


class Cluster:
    """Runs trials on a Dask cluster. It connects only when there is a trial to run."""

    def __init__(self, address: str, sources: Sequence[Source], splits: CvSplits) -> None:
        self._address = address
        self._sources = sources
        self._splits = splits
        self._plugin_name = f"bovw-{uuid4().hex}"
        self._client: Client | None = None

    def run(self, groups: list[list[Settings]]) -> Iterator[list[Trial]]:
        """Yield each group's trials as they finish. If a worker stops, Dask reruns its groups."""
        if self._client is None:
            self._client = _connect(self._address)
            plugin = _RunnerPlugin(_with_files_read(self._sources), self._splits)
            self._client.register_plugin(plugin, name=self._plugin_name)
        futures = [
            self._client.submit(_run_on_worker, self._plugin_name, group, pure=False)
            for group in groups
        ]
        for future in as_completed(futures, loop=self._client.loop):
            yield future.result()

    def close(self) -> None:
        """Free the workers' memory, and disconnect."""
        if self._client is not None:
            with self._client, suppress(OSError):  # a worker may be stopping just now
                self._client.unregister_worker_plugin(self._plugin_name)


def _connect(address: str) -> Client:
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except OSError, ValueError:
        raise InputError(
            f"No Dask scheduler answers at {address}; start one with `dask scheduler`, and "
            "pass the address that it prints."
        ) from None
    try:
        client.wait_for_workers(1, timeout=_WAIT_FOR_WORKER_SECONDS)
    except TimeoutError:
        client.close()
        raise InputError(f"The cluster has no workers; run `dask worker {address}`.") from None
    return client


class _RunnerPlugin(WorkerPlugin):
    """Gives each worker a `TrialRunner` of its own.

    The scheduler hands a plugin to every worker, even to one that joins later. Dask's usual way to
    share data, `Client.scatter`, can lose the data when the worker that holds it stops.
    """

    def __init__(self, sources: list[Source], splits: CvSplits) -> None:
        self.sources = sources
        self.splits = splits

    def setup(self, worker: Any) -> None:
        self.runner = TrialRunner(self.sources, self.splits)


def _run_on_worker(plugin_name: str, trials: list[Settings]) -> list[Trial]:
    plugin = get_worker().plugins[plugin_name]
    assert isinstance(plugin, _RunnerPlugin)
    return plugin.runner.run(trials)


def _with_files_read(sources: Sequence[Source]) -> list[Source]:
    """The pictures, with the files' bytes in place of their paths while there is room."""
    free_bytes = _SENT_BYTES
    packed = []
    for source in sources:
        if isinstance(source, str | Path):
            with suppress(OSError):  # the decoder says why a file cannot be read
                free_bytes -= Path(source).stat().st_size
                if free_bytes >= 0:
                    source = Encoded(str(source), Path(source).read_bytes())
        packed.append(source)
    return packed
