"""What is worth saying of the user's files, although it changes no verdict."""

from collections.abc import Iterator

from abeyance.settings import Settings
from abeyance.systems.kueue.saved.words import some
from abeyance.systems.queues.given import Given


def notices_of(given: Given, settings: Settings) -> Iterator[str]:
    saved = given.saved
    yield from map(str, given.review.notices)
    yield from (f"the files lack {each}" for each in given.review.lacks)
    if saved.ignored:
        yield f"not read, since they hold no Kubernetes objects: {some(map(str, saved.ignored))}"
    if checks := saved.all("AdmissionCheck"):
        yield f"the controllers of {some(each.subject for each in checks)} were not tried: every check was passed"
    if limits := [*saved.all("LimitRange"), *saved.all("ResourceQuota")]:
        yield f"not installed, so what they would refuse was not tried: {some(each.subject for each in limits)}"
    fed = {each.object.get("spec", {}).get("clusterQueue") for each in saved.all("LocalQueue")}
    if idle := [each.subject for each in saved.all("ClusterQueue") if each.name not in fed]:
        yield f"not tried, since no LocalQueue leads there: {some(idle)}"
    if saved.config is not None and not {"kueue.config", "kueue.values"} & settings.use.keys():
        yield "the files hold Kueue's Configuration, which is used only if you name it: --use kueue.config=FILE"
