import os
from pathlib import Path

import pytest

from abeyance.artifacts import Artifacts, go
from abeyance.artifacts.pins import pins
from abeyance.errors import SetupError


def test_go_heeds_the_users_settings_and_writes_nothing_in_their_home(tmp_path, monkeypatch):
    program = go.on_path() or Artifacts({}, print).conda("go-nocgo") / "go"
    settings = tmp_path / "home/.config/go/env"
    settings.parent.mkdir(parents=True)
    settings.write_text("GOPROXY=off\n")
    for name in [each for each in os.environ if each.startswith(("XDG_", "GO"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("ABEYANCE_CACHE", str(tmp_path / "cache"))

    with pytest.raises(SetupError, match="GOPROXY=off"):
        go.source(program, pins().go["etcd"], pins().go["etcd"].default)

    assert list(filter(Path.is_file, (tmp_path / "home").rglob("*"))) == [settings]
