import multiprocessing
import os
import threading

import pytest

pytest.importorskip("torch")

from bovw.support.devices import one_at_a_time


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_forked_while_another_thread_detects_gets_the_lock():
    one_at_a_time.acquire()
    threading.Timer(0.2, one_at_a_time.release).start()
    child = multiprocessing.get_context("fork").Process(target=one_at_a_time.acquire, daemon=True)
    child.start()
    child.join(30)
    assert child.exitcode == 0
