"""botocore's client, with none of this machine's configuration and with our own HTTP."""

import errno
import io
import threading
from contextlib import suppress
from datetime import timedelta
from functools import cache
from typing import Any

from botocore.awsrequest import AWSResponse
from botocore.config import Config
from botocore.configprovider import BOTOCORE_DEFAUT_SESSION_VARIABLES
from botocore.exceptions import BotoCoreError, ClientError, HTTPClientError
from botocore.loaders import Loader
from botocore.session import Session
from urllib3 import HTTPResponse

from runner.cancel import CancelToken
from runner.outbound.client import HttpClient
from runner.outbound.messages import Interrupted, NotSent, Request, with_header
from runner.outbound.urls import Url
from runner.stores.base import StoreContext
from runner.stores.remote.pieces import PIECE_BYTES
from runner.stores.s3.settings import S3Target

_PATIENCE = timedelta(minutes=1)
_PATIENCE_FOR_BYTES = timedelta(minutes=10)
_SLOW = ("GetObject", "UploadPart", "CompleteMultipartUpload")
_ABSENT = ("404", "NoSuchKey", "NoSuchBucket", "NoSuchUpload", "NoSuchVersion", "NotFound")
_ADVICE = {
    "PreconditionFailed": "It changed while it was being read",
    "InvalidAccessKeyId": "Check 'accessKeyId'",
    "SignatureDoesNotMatch": "Check 'secretAccessKey'",
    "ExpiredToken": "Renew 'sessionToken'",
    "403": "Check the key, and what its policy allows",
    "NoSuchBucket": "Headrace does not make a bucket in order to write to it",
}
_NUMBERS = {"AccessDenied": errno.EACCES, "KeyTooLongError": errno.ENAMETOOLONG}


class S3Client:
    def __init__(self, target: S3Target, context: StoreContext) -> None:
        self._target = target
        # The store decides which requests a cancel leaves behind, so only `close` ends them.
        self._closing = CancelToken()
        self._permissions = context.permissions
        self._lock = threading.Lock()
        self._client: Any = None

    def ask(self, operation: str, **parameters: Any) -> Any:
        """Raises an OSError: FileNotFoundError if the bucket, key or upload is not there."""
        try:
            return getattr(self._connected(), operation)(**parameters)
        except ClientError as error:
            raise _as_os_error(error.response) from None
        except BotoCoreError as error:
            raise OSError(str(error.kwargs.get("error") or error)) from None

    def if_there(self, operation: str, **parameters: Any) -> Any:
        with suppress(FileNotFoundError):
            return self.ask(operation, **parameters)
        return None

    def close(self) -> None:
        self._closing.cancel()

    def _connected(self) -> Any:
        with self._lock:
            self._client = self._client or self._new_client()
        return self._client

    def _new_client(self) -> Any:
        # Each setting keeps its default, and loses its variable and its key in ~/.aws/config.
        settings = {
            name: (None, None, default, convert)
            for name, (_, _, default, convert) in BOTOCORE_DEFAUT_SESSION_VARIABLES.items()
        }
        no_files = dict.fromkeys(("config_file", "credentials_file"), (None, None, "", None))
        session, target = Session(settings | no_files), self._target
        session.register_component("data_loader", _own_models())
        config = Config(
            signature_version="s3v4",
            s3={"addressing_style": target.addressing},
            retries={"mode": "standard", "total_max_attempts": 4},
            ignore_configured_endpoint_urls=True,
            # Most other servers refuse the newer checksums. Each part is sent with its MD5.
            request_checksum_calculation="when_required",
            response_checksum_validation="when_required",
        )
        client = session.create_client(
            "s3",
            target.region,
            endpoint_url=target.endpoint or None,
            aws_access_key_id=target.key_id,
            aws_secret_access_key=target.key,
            aws_session_token=target.token,
            config=config,
        )
        client.meta.events.register("before-send", self._send)
        return client

    def _send(self, request: Any, event_name: str, **_: Any) -> Any:
        """Each request passes the guard here, also one that is sent on to another region."""
        body = request.body.read() if hasattr(request.body, "read") else request.body
        headers = {
            name: value.decode() if isinstance(value, bytes) else str(value)
            for name, value in request.headers.items()
        }
        ours = Request(
            request.method,
            Url.parse(request.url),
            with_header(headers, "Expect", None) | {"Accept-Encoding": "identity"},
            body.encode() if isinstance(body, str) else body,
            _PATIENCE_FOR_BYTES if event_name.endswith(_SLOW) else _PATIENCE,
            most_bytes=2 * PIECE_BYTES,
            keeps_encoding=True,
        )
        # The key is masked already, and each request's signature would be one more secret to keep.
        http = HttpClient(self._closing, self._permissions, False, set())
        try:
            reply = http.send(ours, follow_redirects=False)
        except (Interrupted, NotSent) as fault:
            # The kind that botocore tries again.
            raise HTTPClientError(error=fault.message) from None
        raw = HTTPResponse(io.BytesIO(reply.body), preload_content=False)
        return AWSResponse(request.url, reply.status, dict(reply.headers), raw)


@cache
def _own_models() -> Any:
    """The usual loader also reads ~/.aws/models."""
    return Loader([Loader.BUILTIN_DATA_PATH], include_default_search_paths=False)


def _as_os_error(response: Any) -> OSError:
    said = response.get("Error", {})
    code = str(said.get("Code"))
    parts = [f"the server answered {code}", str(said.get("Message") or ""), _ADVICE.get(code, "")]
    number = errno.ENOENT if code in _ABSENT else _NUMBERS.get(code, errno.EIO)
    return OSError(number, ". ".join(part.rstrip(".") for part in parts if part))
