import sys

import pytest

from kappadesk.stack import in_one_chunk


@pytest.mark.skipif(sys.platform != "linux", reason="it counts one thread's page faults")
def test_no_depth_of_the_stack_makes_each_call_map_memory():
    import resource

    def calls_at(depth):
        if depth:
            return calls_at(depth - 1)
        before = resource.getrusage(resource.RUSAGE_THREAD).ru_minflt
        for _ in range(200):
            (lambda *_room: None)()
        return resource.getrusage(resource.RUSAGE_THREAD).ru_minflt - before

    assert max(in_one_chunk(calls_at, depth) for depth in range(500)) < 50
