"""An extension with a generator of its own, and an invariant that the real Kueue breaks: it admits wide jobs."""

from abeyance import Generator, Invariant, Kueue, Program, Setup, is_true, job, kueue_object, part, register, step


@register
class NothingWideIsAdmitted(Invariant):
    id, claim, component, watches = "nothing-wide", "no job of three pods is admitted", "kueue", frozenset(["Workload"])

    def step(self, change, before):
        self.count(change)
        if (
            change.object["spec"]["podSets"][0]["count"] == 3
            and is_true(change.object, "Admitted")
            and self.first(change)
        ):
            yield self.violation(f"{change.subject} is admitted:", change.line("Admitted=True"))


@register
class Tiny(Generator):
    """Its programs have a wide job only under the setup "wide"."""

    name, features, restarts = "tiny", ("wide", "narrow", "unused"), ("kueue",)

    def setups(self):
        return {"wide": Setup([part(Kueue)]), "narrow": Setup([part(Kueue)], weight=2)}

    def generate(self, draw):
        quota = {"name": "flavor", "resources": [{"name": "cpu", "nominalQuota": draw.random.randint(1, 99)}]}
        groups = [{"coveredResources": ["cpu"], "flavors": [quota]}]
        world = [
            kueue_object("ResourceFlavor", "flavor"),
            kueue_object("ClusterQueue", "team", namespaceSelector={}, resourceGroups=groups),
            kueue_object("LocalQueue", "main", clusterQueue="team"),
        ]
        steps = [
            step("hold", "unsuspending", "Job"),
            step("create", job("main", name="first")),
            step("release", "unsuspending", "Job"),
            step("finish", "Job/first"),
            step("create", job("main", name="second", pods=3 if draw.setup == "wide" else 2)),
            step("delete", "Job/absent"),
            step("patch", "Job/second", {"spec": {"parallelism": -1}}),
            step("rest"),
            step("patch", "Job/second", {"spec": {"active": False}}, workload=True),
        ]
        return Program(self.setups()[draw.setup], [draw.setup], [step("create", each) for each in world], steps)
