"""What a task asks for, in Kubernetes' terms."""

from fractions import Fraction

from abeyance.history import Obj, dig
from abeyance.judge.quantity import format_quantity, parse_quantity

#: Stands for the type of an accelerator that has a count and no type.
UNTYPED = "accelerator of no type"

Amounts = dict[str, Fraction]


def asked(container: Obj, side: str) -> Amounts:
    """Its `limits` or `requests`, less any that a parameter sets when it runs."""
    resources, which = container.get("resources", {}), side.removesuffix("s").title()
    texts = {}
    for name, unit in (("cpu", ""), ("memory", "G")):
        legacy = resources.get(f"{name}{which}")  # A plain number, as SDKs before 2.10 wrote it.
        texts[name] = resources.get(f"resource{name.title()}{which}") or (legacy and f"{legacy}{unit}")
    return _amounts(texts) | (accelerators(container) if side == "limits" else {})


def accelerators(container: Obj) -> Amounts:
    wish = dig(container, "resources", "accelerator", default={})
    kind = wish.get("resourceType") or wish.get("type") or UNTYPED
    return _amounts({kind: wish.get("resourceCount") or wish.get("count")})


def in_words(amounts: Amounts) -> str:
    return ", ".join(f"{format_quantity(amount)} {name}" for name, amount in amounts.items())


def _amounts(texts: Obj) -> Amounts:
    known = {name: parse_quantity(text) for name, text in texts.items() if text and "{{" not in f"{name}{text}"}
    return {name: amount for name, amount in known.items() if amount}
