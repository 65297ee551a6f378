"""`abeyance down` removes what earlier releases left."""

import json

from abeyance.cli.clusters import down


def test_kept_clusters_of_the_first_release_are_removed(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("ABEYANCE_CACHE", str(tmp_path))
    (folder := tmp_path / "kept/local-single").mkdir(parents=True)
    kueue = {"version": "v0.17.8", "source": "", "digest": "", "config": {}, "changes": []}
    state = {"backend": "local", "generation": "0a1b2c", "recipe": "", "ready": True}
    state |= {"kubernetes": {"main": "v1.34.3"}, "components": {"main": {"kueue": kueue}}}
    (folder / "site.json").write_text(json.dumps(state))
    down()
    assert capsys.readouterr().out == "removed local-single\n"
    assert not folder.exists()
