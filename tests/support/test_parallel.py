"""Workers and forks."""

import multiprocessing
import os
import threading

import pytest

from bovw.support import parallel


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_child_forked_while_another_thread_works_can_work_too():
    inside, forked = threading.Event(), threading.Event()

    def work():
        with parallel.single_threaded_libraries():
            with parallel._lock:
                inside.set()
                forked.wait(0.2)
            forked.wait()

    def work_in_child():
        assert list(parallel.parallel_map(abs, [-1, -2], 2)) == [1, 2]
        assert not parallel._holders

    threading.Thread(target=work, daemon=True).start()
    inside.wait()
    child = multiprocessing.get_context("fork").Process(target=work_in_child, daemon=True)
    child.start()
    forked.set()
    child.join(30)
    assert child.exitcode == 0
