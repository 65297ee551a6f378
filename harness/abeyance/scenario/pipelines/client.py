"""KFP's API, through its own SDK."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from pathlib import Path
from typing import Any

from urllib3.exceptions import HTTPError

from abeyance import timeouts
from abeyance.errors import AbeyanceError, Inconclusive
from abeyance.history import Obj
from abeyance.recorder.scrub import scrub
from abeyance.scenario.claims import Broken

_SHOWN = 400


class PipelinesApi:
    """One scenario's runs, in an experiment of their own. A refusal fails the scenario; no answer is inconclusive."""

    def __init__(self, host: str, token: str | None, namespace: str | None, experiment: str) -> None:
        from kfp import Client

        class Plain(Client):  # type: ignore[misc]
            def _load_context_setting_or_default(self) -> None:
                """The user's own context.json holds the cookies and the namespace of some other install."""
                self._context_setting = {"namespace": namespace or ""}

        self._token, self._runs = token, list[str]()
        with self._asking("make an experiment"), warnings.catch_warnings():
            warnings.simplefilter("ignore", FutureWarning)
            self._client = Plain(host=host, existing_token=token)
            self._experiment = self._client.create_experiment(experiment, namespace=namespace).experiment_id

    def submit(self, name: str, package: Path, arguments: Obj, caching: bool | None) -> str:
        """Returns the run's id."""
        with self._asking(f"create run {name}"):
            run = self._client.run_pipeline(self._experiment, name, str(package), arguments, enable_caching=caching)
        self._runs.append(run.run_id)
        return str(run.run_id)

    def read(self, run: str) -> Obj:
        with self._asking(f"get run {run}"):
            answer: Obj = self._client._run_api.run_service_get_run(run, _request_timeout=timeouts.REQUEST).to_dict()
        return answer

    def terminate(self, run: str) -> None:
        with self._asking(f"terminate run {run}"):
            self._client.terminate_run(run)

    def remove(self) -> None:
        """The runs and the experiment. KFP has no call that removes their artifacts, metadata or cache entries."""
        with suppress(AbeyanceError, Broken), self._asking("clean up"):
            for run in self._runs:
                self._client.delete_run(run)
            self._client.delete_experiment(self._experiment)

    @contextmanager
    def _asking(self, what: str) -> Iterator[None]:
        from kfp_server_api import ApiException

        try:
            with redirect_stdout(io.StringIO()):  # The SDK prints links to a UI that may not be there.
                yield
        except ApiException as error:
            answer = self._clean(f"{error.status} {error.body or error.reason}")
            if error.status in (400, 500):
                raise Broken("accepted", "a valid request is accepted", f"KFP would not {what}: {answer}") from None
            remedy = "check kfp.endpoint, kfp.token-file and kfp.run-namespace"
            raise Inconclusive(f"could not {what}; {remedy}\n  {answer}") from None
        except (HTTPError, OSError) as error:
            raise Inconclusive(f"could not {what}: KFP's API does not answer: {self._clean(error)}") from None

    def _clean(self, said: Any) -> str:
        text = str(said).replace(self._token, "[redacted]") if self._token else str(said)
        return scrub(text)[:_SHOWN]
