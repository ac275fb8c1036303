"""The address guard, for the libraries that open connections through requests."""

import socket
from typing import Any

from urllib3 import HTTPConnectionPool, HTTPSConnectionPool
from urllib3.connection import HTTPConnection, HTTPSConnection
from urllib3.exceptions import ConnectTimeoutError, NewConnectionError

from runner.outbound.guard import checked_addresses
from runner.outbound.messages import HttpFailure
from runner.outbound.trusting import TrustingAdapter


class _Connection(HTTPConnection):
    def _new_conn(self) -> socket.socket:
        """TLS and the Host header keep the name. Only the socket gets the checked address."""
        name = self._dns_host
        try:
            *others, last = checked_addresses(name)
        except HttpFailure as failure:
            # So that the library tries again, as it does after any failed look-up.
            raise NewConnectionError(self, failure.message) from None
        try:
            for self._dns_host in others:
                try:
                    return super()._new_conn()
                except ConnectTimeoutError:
                    continue
            self._dns_host = last
            return super()._new_conn()
        finally:
            self._dns_host = name


class _TlsConnection(_Connection, HTTPSConnection):
    pass


class _Pool(HTTPConnectionPool):
    ConnectionCls = _Connection


class _TlsPool(HTTPSConnectionPool):
    ConnectionCls = _TlsConnection


class GuardedAdapter(TrustingAdapter):
    """Through a proxy it is the proxy that looks the name up."""

    def init_poolmanager(self, *stated: Any, **named: Any) -> None:
        super().init_poolmanager(*stated, **named)
        self.poolmanager.pool_classes_by_scheme = {"http": _Pool, "https": _TlsPool}
