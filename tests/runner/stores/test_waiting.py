import threading

import pytest

from runner.cancel import CancelToken
from runner.errors import Cancelled
from runner.stores.waiting import Callers


def test_many_calls_share_a_few_threads_which_end_at_the_close():
    callers = Callers()
    used = {callers.unless_cancelled(CancelToken(), threading.current_thread) for _ in range(200)}
    assert len(used) < 100
    assert threading.current_thread() not in used
    callers.close()
    for thread in used:
        thread.join(30)
        assert not thread.is_alive()


def test_a_call_that_was_left_holds_up_neither_its_caller_nor_the_next():
    callers, cancel, answered = Callers(), CancelToken(), threading.Event()

    def hang():
        cancel.cancel()
        answered.wait()

    with pytest.raises(Cancelled):
        callers.unless_cancelled(cancel, hang)
    with pytest.raises(ZeroDivisionError):
        callers.unless_cancelled(CancelToken(), lambda: 1 / 0)
    answered.set()
    callers.close()
