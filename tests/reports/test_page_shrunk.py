"""An explored failure's shrunk steps."""

import json

from browsing import texts


def test_shrunk_steps_are_shown_as_text(show, save, bad):
    steps = ['create Job/a {"spec": {"parallelism": 2}}', "patch Job/a <img src=x onerror=alert(1)>"]
    folder = save({"test_program[kueue-1-7]": bad})
    report = json.loads((folder / "conformance.json").read_text())
    report["scenarios"][0]["shrunk"] = {"account": "Program 7.", "steps": steps, "replay": "abeyance run test_x.py"}
    (folder / "conformance.json").write_text(json.dumps(report))
    page = show(folder)
    assert texts(page, ".shrunk li") == steps
    assert texts(page, ".shrunk .again code") == ["abeyance run test_x.py"]
    assert not page.locator(".shrunk img").count()
