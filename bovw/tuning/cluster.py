"""Running trials on a Dask cluster."""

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
from bovw.tuning.outcome import Trial
from bovw.tuning.trials import Design, Workbench

_SENT_BYTES = 200 * 2**20


class Cluster:
    """Each worker has a `Workbench` of its own for as long as this is open."""

    def __init__(self, address: str, sources: Sequence[Source], design: Design) -> None:
        try:
            self._client = Client(address, timeout=10, set_as_default=False)
        except OSError, ValueError:
            raise InputError(
                f"No Dask scheduler answers at {address}; start one with `dask scheduler`, and "
                "pass the address that it prints."
            ) from None
        try:
            self._client.wait_for_workers(1, timeout=60)
        except TimeoutError:
            self._client.close()
            raise InputError(f"The cluster has no workers; run `dask worker {address}`.") from None
        self._name = f"bovw-{uuid4().hex}"
        self._client.register_plugin(_Pictures(list(_packed(sources)), design), name=self._name)

    def run(self, groups: list[list[Settings]], home: Settings) -> Iterator[list[Trial]]:
        """Each group's trials as they finish. Those of a worker that stops are run again."""
        futures = [self._client.submit(_run, self._name, g, home, pure=False) for g in groups]
        for future in as_completed(futures, loop=self._client.loop):
            yield future.result()

    def close(self) -> None:
        """Free the workers' memory, and leave."""
        with self._client, suppress(OSError):  # a worker may be stopping just now
            self._client.unregister_worker_plugin(self._name)


class _Pictures(WorkerPlugin):
    """The scheduler hands it once to every worker, later ones too. Scattered data could be lost."""

    def __init__(self, sources: list[Source], design: Design) -> None:
        self.sources, self.design = sources, design

    def setup(self, worker: Any) -> None:
        self.bench = Workbench(self.sources, self.design, None)


def _run(name: str, trials: list[Settings], home: Settings) -> list[Trial]:
    pictures = get_worker().plugins[name]
    assert isinstance(pictures, _Pictures)
    return pictures.bench.run(trials, home)


def _packed(sources: Sequence[Source]) -> Iterator[Source]:
    """Files as their bytes, within a budget. Workers read the rest from the same paths."""
    room = _SENT_BYTES
    for source in sources:
        if isinstance(source, str | Path):
            with suppress(OSError):  # the decoder says why
                if (room := room - Path(source).stat().st_size) >= 0:
                    source = Encoded(str(source), Path(source).read_bytes())
        yield source
