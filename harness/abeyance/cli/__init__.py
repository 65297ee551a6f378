"""The `abeyance` command."""
