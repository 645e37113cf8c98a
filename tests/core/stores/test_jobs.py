from contextlib import closing

from graphsvc_core.settings import load_settings
from graphsvc_core.stores import open_queue
from support import both_stores


@both_stores
def test_jobs_are_listed_newest_first_and_a_cancelled_one_is_lost_to_its_holder(address, store):
    first, second = (f"{store.collection}-{at}" for at in (1, 2))
    with closing(open_queue(load_settings(store=address))) as queue:
        for id in (first, second):
            assert queue.add(id, store.collection, b"upload", 9)
        assert [job.id for job in queue.latest(store.collection, 5)] == [second, first]
        assert [job.id for job in queue.latest(store.collection, 1)] == [second]
        assert queue.latest("another", 5) == []

        while queue.take("holder", 60)[0].id != first:  # other tests share the queue on Neo4j
            pass
        queue.cancel(first, "{}")
        assert not queue.update(first, "holder", "done", "{}", 0)
        queue.cancel(second, "{}")
        assert [job.status for job in queue.latest(store.collection, 5)] == ["failed", "failed"]
        assert not queue.has_jobs_for(store.collection)
