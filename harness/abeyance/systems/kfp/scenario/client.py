"""KFP's API, through its own SDK."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

from urllib3 import PoolManager
from urllib3.exceptions import HTTPError

from abeyance import timeouts
from abeyance.errors import Inconclusive
from abeyance.history import Obj
from abeyance.network.tls import trusting
from abeyance.scenario.findings import Broken
from abeyance.scrub import scrub
from abeyance.systems.kfp.install.parts import TOKEN_COMMAND

_SHOWN = 400
_NO_NAMESPACE = "this KFP is multi-user: name your namespace with --use kfp.run-namespace=NAME"
#: KFP wraps some refusals of a login in a 400 or a 500.
_LOGIN_REFUSED = re.compile("Unauthenticated|PermissionDenied")


class PipelinesApi:
    """One scenario's runs, in an experiment of their own. A refusal fails the scenario; no answer is inconclusive."""

    def __init__(
        self, host: str, token: str | None, namespace: str | None, experiment: str, ca: str | None = None
    ) -> None:
        from kfp import Client
        from kfp_server_api import V2beta1GetHealthzResponse

        class Plain(Client):  # type: ignore[misc]
            def _load_context_setting_or_default(self) -> None:
                """The user's own context.json holds the cookies and the namespace of some other install."""
                self._context_setting = {"namespace": namespace or ""}

            def get_kfp_healthz(self) -> Any:
                """Only the constructor asks. It would hide a refusal, and in a pod it would rewrite context.json."""
                return V2beta1GetHealthzResponse()

        self._token, self._runs = token, list[str]()
        with self._asking("make an experiment"), warnings.catch_warnings():
            warnings.simplefilter("ignore", FutureWarning)
            self._client = Plain(host=host, existing_token=token)
            if ca:  # With the SDK's own `ssl_ca_cert`, Python 3.13 refuses some private CAs.
                self._client._run_api.api_client.rest_client.pool_manager = PoolManager(ssl_context=trusting(ca))
            if not namespace and self._multi_user():
                raise Inconclusive(_NO_NAMESPACE)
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
        with self._asking("clean up"):
            for run in self._runs:
                self._client.delete_run(run)
            self._client.delete_experiment(self._experiment)

    def _multi_user(self) -> bool:
        return bool(self._client._healthz_api.healthz_service_get_healthz(_request_timeout=timeouts.REQUEST).multi_user)

    @contextmanager
    def _asking(self, what: str) -> Iterator[None]:
        from kfp_server_api import ApiException

        try:
            with redirect_stdout(io.StringIO()):  # The SDK prints links to a UI that may not be there.
                yield
        except ApiException as error:
            answer = self._clean(f"{error.status} {error.body or error.reason}")
            remedy = "check kfp.endpoint, kfp.token-file and kfp.run-namespace"
            if error.status in (401, 403) or _LOGIN_REFUSED.search(str(error.body)):
                remedy += f"; a token comes from `{TOKEN_COMMAND}`"
            elif "empty namespace in multi-user mode" in str(error.body):
                remedy = _NO_NAMESPACE
            elif error.status in (429, 503):
                remedy = "KFP is busy or not ready"
            elif error.status in (400, 500):
                raise Broken("accepted", "a valid request is accepted", f"KFP would not {what}: {answer}") from None
            raise Inconclusive(f"could not {what}; {remedy}\n  {answer}") from None
        except (HTTPError, OSError) as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                remedy = "check kfp.endpoint, and name a private CA with --use kfp.ca-file=FILE"
                raise Inconclusive(f"KFP's certificate is not trusted; {remedy}\n  {self._clean(error)}") from None
            raise Inconclusive(f"could not {what}: KFP's API does not answer: {self._clean(error)}") from None

    def _clean(self, said: Any) -> str:
        text = str(said).replace(self._token, "[redacted]") if self._token else str(said)
        return scrub(text)[:_SHOWN]
