from concurrent.futures import ThreadPoolExecutor

from annotate.db.write_lock import taking_turns


def test_a_request_that_never_ends_does_not_stop_the_next():
    with ThreadPoolExecutor(1) as pool, taking_turns():
        assert pool.submit(taking_turns()(lambda: "served")).result(timeout=30) == "served"
