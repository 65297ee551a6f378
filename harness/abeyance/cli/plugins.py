"""The plugins of `abeyance run`, under one name: for each `-p`, pytest looks through every installed package."""

pytest_plugins = ["xdist.plugin", "allure_pytest.plugin", "abeyance.plugin"]
