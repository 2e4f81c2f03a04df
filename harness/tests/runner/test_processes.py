import threading

import pytest

from cuda_repros.system.processes import run_capped


def test_ctrl_c_as_a_compiler_starts_leaves_no_timer_to_block_the_exit(tmp_path, monkeypatch):
    timers = []

    def start_and_interrupt(timer):
        timer.daemon = True
        timers.append(timer)
        threading.Thread.start(timer)
        raise KeyboardInterrupt

    monkeypatch.setattr(threading.Timer, "start", start_and_interrupt)
    with pytest.raises(KeyboardInterrupt):
        run_capped(["sleep", "5"], tmp_path)
    assert timers[0].finished.is_set()
