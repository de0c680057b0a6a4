import threading
import time

import pytest

from bovw.classification.settings import Settings, changed
from bovw.tuning.search import run_sweep
from bovw.tuning.sweep import Sweep
from tests.helpers import ROOT, SMALL, fold_errors

START = changed(Settings(), SMALL)


def test_a_dask_cluster_that_loses_a_worker_gives_the_local_result(pictures, tmp_path, monkeypatch):
    distributed, psutil = pytest.importorskip("distributed"), pytest.importorskip("psutil")
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    sweep, stopped = Sweep([{"size": [32, 40, 48]}, {"C": [1.0, 100.0]}], folds=3), []
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=2, **options) as cluster:

        def stop_a_busy_worker():
            for _ in range(6000):
                for nanny in cluster.workers.values():
                    if cluster.scheduler.workers[nanny.worker_address].processing:
                        stopped.append(nanny.pid)
                        return psutil.Process(nanny.pid).kill()
                time.sleep(0.005)

        killer = threading.Thread(target=stop_a_busy_worker)
        killer.start()
        remote = run_sweep(
            pictures, START, sweep, tmp_path / "a.csv", scheduler=cluster.scheduler_address
        )
        killer.join()
    assert stopped
    assert fold_errors(remote) == fold_errors(run_sweep(pictures, START, sweep, tmp_path / "b.csv"))
