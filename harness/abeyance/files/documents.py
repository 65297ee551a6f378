"""YAML as Kubernetes reads it, and JSON, within limits."""

import json
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.constructor import ConstructorError, SafeConstructor
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode

from abeyance.errors import InputError

#: CRDs that embed a pod's schema go some 35 levels down.
MAX_DEPTH = 150
#: In one document, counting an alias as all that it stands for.
MAX_VALUES = 1_000_000

_TAG = "tag:yaml.org,2002:"
#: YAML 1.2 reads these as text, and kubectl as booleans.
_OLD_BOOLEANS = {
    spelling: value
    for words, value in ((("y", "yes", "on"), True), (("n", "no", "off"), False))
    for word in words
    for spelling in (word, word.title(), word.upper())
}


class _TooLarge(Exception):
    pass


class _JsonLike(SafeConstructor):
    """Leaves timestamps as text."""

    def construct_document(self, node: Node) -> tuple[Any, Node]:
        _measure(node, 1, {})
        return super().construct_document(node), node


_JsonLike.add_constructor(f"{_TAG}timestamp", SafeConstructor.construct_yaml_str)
_JsonLike.add_constructor(f"{_TAG}value", SafeConstructor.construct_yaml_str)


class _Kubectl(_JsonLike):
    """Also takes 0644 for octal, and a bare yes or off for a boolean."""

    def construct_object(self, node: Node, deep: bool = False) -> Any:
        if isinstance(node, ScalarNode) and not node.style:
            if node.value in _OLD_BOOLEANS:
                return _OLD_BOOLEANS[node.value]
            if node.value[:1] == "0" and not node.value.strip("01234567"):
                return int(node.value, 8)
        return super().construct_object(node, deep)


def parse_yaml(text: str, origin: object, *, as_kubectl: bool = False) -> list[Any]:
    """The documents in `text` that are not empty. Errors name `origin`."""
    return [document for document, _ in parse_with_nodes(text, origin, as_kubectl=as_kubectl)]


def parse_with_nodes(text: str, origin: object, *, as_kubectl: bool = False) -> list[tuple[Any, Node]]:
    """As `parse_yaml`, each with the node that knows its lines."""
    yaml = YAML(typ="safe", pure=True)  # The C parser would overflow its stack where this one raises an error.
    yaml.Constructor = _Kubectl if as_kubectl else _JsonLike
    try:
        return [(document, node) for document, node in yaml.load_all(text) if document is not None]
    except MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        problem = str(error.problem).partition(" with value ")[0]  # Of a duplicate key, which may be a Secret's.
        raise InputError(f"{origin}{line}: not valid YAML: {problem}") from None
    except (YAMLError, ValueError, TypeError, KeyError) as error:
        raise InputError(f"{origin}: not valid YAML: {error}") from None
    except RecursionError:
        raise InputError(f"{origin}: nested more than {MAX_DEPTH} levels deep") from None
    except _TooLarge:
        raise InputError(f"{origin}: a document has more than {MAX_VALUES:,} values, its aliases expanded") from None


def load_json(text: str) -> Any:
    """As `json.loads`, but what is nested too deeply for the code that walks it is a ValueError too."""
    try:
        level = [document := json.loads(text)]
        for _ in range(MAX_DEPTH + 1):
            level = [each for each in level if isinstance(each, dict | list)]
            if not level:
                return document
            level = [child for each in level for child in (each.values() if isinstance(each, dict) else each)]
    except RecursionError:
        pass
    raise ValueError(f"nested more than {MAX_DEPTH} levels deep")


def _measure(node: Node, depth: int, known: dict[int, tuple[int, int]]) -> tuple[int, int]:
    """Its values and its levels. An alias is the very node that it names, so nothing is expanded to count it."""
    if isinstance(node, ScalarNode):
        return 1, 0
    if id(node) not in known and depth <= MAX_DEPTH:
        for key, _ in node.value if isinstance(node, MappingNode) else ():
            if not isinstance(key, ScalarNode):
                raise ConstructorError(None, None, "a key must be text, not a mapping or a list", key.start_mark)
        children = [each for pair in node.value for each in pair] if isinstance(node, MappingNode) else node.value
        sizes = [_measure(each, depth + 1, known) for each in children]
        known[id(node)] = 1 + sum(values for values, _ in sizes), 1 + max((levels for _, levels in sizes), default=0)
    values, levels = known.get(id(node), (1, 1))
    if depth + levels - 1 > MAX_DEPTH:
        raise RecursionError
    if values > MAX_VALUES:
        raise _TooLarge
    return values, levels
