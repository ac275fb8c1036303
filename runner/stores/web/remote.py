"""A real web server, and signing in to it."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import BinaryIO
from urllib.parse import urlencode

from runner.errors import Failure
from runner.outbound.download import start_of
from runner.outbound.identity import principal_token
from runner.outbound.messages import HttpFailure, Reply, Request, basic_authorization, header_of
from runner.outbound.permissions import ServicePrincipal
from runner.outbound.retries import BadStatus, with_retries
from runner.outbound.urls import Url
from runner.stores.base import StoreContext
from runner.stores.web.asking import Ask, merged
from runner.stores.web.settings import SiteTarget
from runner.stores.web.site import Site


class RemoteSite(Site):
    def __init__(self, target: SiteTarget, context: StoreContext) -> None:
        super().__init__(target.url, context)
        self._target = target
        self._http = context.http
        self._token = ""
        context.secrets.update(target.headers.values())

    def test(self) -> None:
        with self.reporting("HttpRequestFailed", "connect"):
            try:
                self.open(self.request(Ask()))[1].close()
            except BadStatus as fault:
                # A base URL often has nothing of its own to show.
                if fault.reply.status in (401, 403, 407) or fault.reply.status >= 500:
                    raise

    def open(
        self, request: Request, paging_headers: Mapping[str, str] | None = None
    ) -> tuple[Reply, BinaryIO]:
        return self._send(request, follow_redirects=True)

    def deliver(self, request: Request, documents: Sequence[str]) -> None:
        # A redirect may lead to a sign-in page, whose 200 would pass for a receipt.
        self._send(request, follow_redirects=False)[1].close()

    def _send(self, request: Request, *, follow_redirects: bool) -> tuple[Reply, BinaryIO]:
        had_token, signed = bool(self._token), self._signed(request)
        reply, body = self._http.stream(signed, follow_redirects=follow_redirects)
        is_challenged = (
            reply.status == 401 and reply.url.origin == request.url.origin == self._target.origin
        )
        if is_challenged and (had_token or self._target.scheme == "Digest"):
            body.close()
            self._token = ""
            # A POST that led to another address was taken, and is not sent again.
            if request.method != "GET" and reply.url != request.url:
                raise BadStatus(reply)
            signed = self._signed(replace(request, url=reply.url), reply)
            reply, body = self._http.stream(signed, follow_redirects=follow_redirects)
        is_a_piece = reply.status == 206 and not header_of(request.headers, "Range")
        if reply.status // 100 != 2 or is_a_piece:
            with body:
                raise BadStatus(replace(reply, body=start_of(body)))
        return reply, body

    def _signed(self, request: Request, challenge: Reply | None = None) -> Request:
        target = self._target
        if request.url.origin != target.origin:
            return request
        authorization = ""
        if target.scheme == "Basic":
            authorization = basic_authorization(target.user, target.password)
        elif target.scheme == "Digest" and challenge:
            authorization = self._digest(request, challenge)
        elif target.token_endpoint:
            self._token = self._token or self._new_token(target.token_endpoint)
            authorization = f"Bearer {self._token}"
        elif target.principal:
            self._token = self._token or self._principal_token(target.principal)
            authorization = f"Bearer {self._token}"
        signed = {"Authorization": authorization} if authorization else {}
        return replace(
            request,
            headers=merged(request.headers, target.headers, signed),
            checks_certificate=target.checks_certificate,
            certificate=target.certificate,
        )

    def _digest(self, request: Request, challenge: Reply) -> str:
        from requests.auth import HTTPDigestAuth
        from requests.utils import parse_dict_header

        offer = (challenge.header("WWW-Authenticate") or "").partition("Digest ")[2]
        digest = HTTPDigestAuth(self._target.user, self._target.password)
        digest.init_per_thread_state()
        # It has no public way to answer a challenge that another client received.
        vars(digest)["_thread_local"].chal = parse_dict_header(offer.partition(", Digest ")[0])
        with suppress(KeyError):
            if answer := digest.build_digest_header(request.method, request.url.whole):
                return str(answer)
        raise HttpFailure(f"{request.url.origin} offers no kind of Digest sign-in that is known.")

    def _principal_token(self, principal: ServicePrincipal) -> str:
        try:
            return principal_token(self._http, principal, self._target.resource).token
        except Failure as failure:
            raise self.failure(failure.code, failure.message) from None

    def _new_token(self, endpoint: Url) -> str:
        form = urlencode(self._target.token_form).encode()
        request = Request(
            "POST", endpoint, {"Content-Type": "application/x-www-form-urlencoded"}, form
        )

        def ask() -> Reply:
            reply = self._http.send(request, follow_redirects=False)
            if reply.status != 200:
                raise BadStatus(replace(reply, body=reply.body[:2000]))
            return reply

        with self.reporting("SignInFailed", "get a token"):
            reply = with_retries(ask, self.context.cancel, is_harmless=True)
            with suppress(ValueError, LookupError, TypeError):
                if isinstance(token := json.loads(reply.body)["access_token"], str) and token:
                    self.context.secrets.add(token)
                    return token
            raise HttpFailure(f"The reply of {endpoint.origin} holds no 'access_token'.")
