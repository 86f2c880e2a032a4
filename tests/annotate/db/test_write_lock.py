from concurrent.futures import ThreadPoolExecutor

from annotate.db.write_lock import write_lock


def test_a_request_that_never_ends_does_not_stop_the_next():
    with ThreadPoolExecutor(1) as pool, write_lock():
        assert pool.submit(write_lock()(lambda: "served")).result(timeout=30) == "served"
