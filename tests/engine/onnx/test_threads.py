import threading

import pytest

from coatcheck.onnx.threads import Workers


def test_a_short_call_finishes_while_a_long_one_holds_every_spare_thread():
    workers, busy, release = Workers(2), threading.Barrier(3), threading.Event()
    long_call = threading.Thread(target=workers.run, args=(lambda _: (busy.wait(5), release.wait()), [1, 2]))
    long_call.start()
    try:
        busy.wait(5)
        done = []
        workers.run(done.append, [1, 2, 3])
        assert done == [1, 2, 3]
    finally:
        release.set()
        long_call.join()


def test_a_failure_in_a_spare_thread_reaches_the_caller():
    both, caller = threading.Barrier(2), threading.current_thread()

    def work(_):
        both.wait(5)
        if threading.current_thread() is not caller:
            raise IndexError

    with pytest.raises(IndexError):
        Workers(2).run(work, [1, 2])


def test_a_call_that_races_with_closing_still_does_all_its_jobs():
    workers, done = Workers(2), []
    workers.close()
    workers.run(done.append, [1, 2])
    assert done == [1, 2]
