"""A scenario that forgets its quota in one round."""

from abeyance import job, pending, running


def test_starved_in_round_two(cluster, kueue, request):
    work = cluster.create(job(kueue.queue(cpu=0 if request.node.name.endswith("[round-2]") else 1)))
    cluster.never(pending(work, "quota"), until=running(work))
