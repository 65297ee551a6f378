"""Reading what people save, and writing so that a reader never sees half a file."""

from abeyance.files.documents import load_json, parse_yaml
from abeyance.files.reading import read_head, read_lines, read_pasted, read_text
from abeyance.files.shapes import Model, read_yaml, validate
from abeyance.files.writing import replacing, write_private

__all__ = [
    "Model",
    "load_json",
    "parse_yaml",
    "read_head",
    "read_lines",
    "read_pasted",
    "read_text",
    "read_yaml",
    "replacing",
    "validate",
    "write_private",
]
