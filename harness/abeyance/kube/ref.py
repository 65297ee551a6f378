"""The address of an object, or of a collection."""

from dataclasses import dataclass

from abeyance.history import Obj


@dataclass(frozen=True)
class Ref:
    """With no name, the objects of a kind; with no namespace either, those of the whole cluster."""

    api_version: str
    kind: str
    name: str = ""
    namespace: str = ""

    @classmethod
    def of(cls, obj: Obj) -> "Ref":
        metadata = obj.get("metadata", {})
        return cls(obj["apiVersion"], obj["kind"], metadata.get("name", ""), metadata.get("namespace", ""))

    def __str__(self) -> str:
        return f"{self.kind} {self.name}".strip()
