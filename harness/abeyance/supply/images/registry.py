"""Reading from a registry over HTTP. Each SetupError gives a cause and a remedy; the caller adds the image."""

import base64
import json
import ssl
from collections.abc import Iterator
from http.client import HTTPException, HTTPResponse
from urllib.error import HTTPError, URLError
from urllib.parse import urlencode, urlsplit
from urllib.request import Request, build_opener, parse_http_list, parse_keqv_list

from abeyance import timeouts
from abeyance.errors import SetupError
from abeyance.supply.images import oci
from abeyance.supply.images.credentials import saved_login
from abeyance.supply.images.endpoint import Endpoint

_ACCEPT = ", ".join([oci.INDEX, oci.MANIFEST, oci.DOCKER_INDEX, oci.DOCKER_MANIFEST, "*/*"])


class Registry:
    """One repository. Logs in when the registry asks, and again when a token expires."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._opener = build_opener()
        self._authorization: str | None = None
        self._login: str | None = None

    def get(self, path: str) -> Iterator[bytes]:
        """The body of `manifests/...` or `blobs/...`, in pieces."""
        try:
            with self._open_authorized(self._endpoint.url(path)) as response:
                while chunk := response.read(2**20):
                    yield chunk
        except HTTPError as refusal:
            refusal.close()
            raise SetupError(self._explain_status(refusal.code, path)) from None
        except (OSError, HTTPException) as error:
            raise SetupError(self._explain_failure(error.reason if isinstance(error, URLError) else error)) from None

    def _open_authorized(self, url: str) -> HTTPResponse:
        try:
            return self._open(url, self._authorization)
        except HTTPError as refusal:
            # A place that we were redirected to has no claim to this registry's login.
            if refusal.code != 401 or urlsplit(refusal.url).netloc != self._endpoint.host:
                raise
            refusal.close()
            self._authorization = self._answer(refusal.headers.get("WWW-Authenticate", ""))
        return self._open(url, self._authorization)

    def _open(self, url: str, authorization: str | None) -> HTTPResponse:
        request = Request(url, headers={"Accept": _ACCEPT, "User-Agent": "abeyance"})
        if authorization:
            # Blobs redirect to storage that must not see it.
            request.add_unredirected_header("Authorization", authorization)
        response: HTTPResponse = self._opener.open(request, timeout=timeouts.REQUEST)
        return response

    def _answer(self, challenge: str) -> str | None:
        host = self._endpoint.host
        self._login = saved_login(host)
        basic = f"Basic {base64.b64encode(self._login.encode()).decode()}" if self._login else None
        scheme, _, parameters = challenge.partition(" ")
        if scheme.lower() != "bearer":
            return basic
        try:
            fields = parse_keqv_list(parse_http_list(parameters))
            realm = fields["realm"]
            if urlsplit(realm).scheme not in ("https", self._endpoint.scheme):
                raise SetupError(f"{host} sends logins to {realm}, which is not HTTPS; tell its operator")
            query = urlencode(
                {"service": fields.get("service", host), "scope": f"repository:{self._endpoint.repository}:pull"}
            )
            with self._open(f"{realm}{'&' if '?' in realm else '?'}{query}", basic) as response:
                grant = json.loads(response.read(oci.DOCUMENT_LIMIT))
            return f"Bearer {grant.get('token') or grant['access_token']}"
        except (ValueError, LookupError, AttributeError):
            raise SetupError(f"{host} asks for a token but gave none; check that it is a registry") from None

    def _explain_status(self, status: int, path: str) -> str:
        host = self._endpoint.host
        if status in (401, 403):
            cause = "refused the saved login" if self._login else "wants a login"
            return f"{host} {cause}, or has no such image; check the name, then run `docker login {host}`"
        if status == 404 and path.startswith("blobs/"):
            return f"{host} lacks its {path}; push the image there again"
        if status == 404:
            remedy = "copy it to the mirror" if self._endpoint.upstream else "check the name and the tag"
            return f"{host} has no such image; {remedy}"
        if status == 429:
            return f"{host} limits how often you may pull; wait, run `docker login {host}`, or use a mirror"
        return f"{host} answered with status {status}; try again later, or supply the image as an archive"

    def _explain_failure(self, reason: object) -> str:
        host = self._endpoint.host
        if isinstance(reason, ssl.SSLCertVerificationError):
            return f"the certificate of {host} is not trusted ({reason.verify_message}); name its CA in SSL_CERT_FILE"
        if isinstance(reason, ssl.SSLError):
            return f"no TLS connection to {host} ({reason.reason}); if it is plain HTTP, use the mirror http://{host}"
        remedy = "check the mirror's address" if self._endpoint.upstream else "check the network, use a mirror"
        return f"no answer from {host} ({reason}); {remedy}, or supply the image as an archive"
