"""The properties of the linked services that have the S3 API."""

import re
from dataclasses import dataclass, replace

from factories.definitions.fields import choice, flag
from runner.outbound.urls import Url
from runner.stores.remote.settings import OwnNameSettings
from runner.stores.services import address, url_at
from runner.stores.sign_in import secret

_REGION = r"(?:^|\.)(?:s3(?:\.dualstack|-fips)?|objectstorage)[.-]([a-z]{2}-[a-z0-9-]+)\."
_AMAZON = "https://s3.amazonaws.com"


@dataclass(frozen=True, repr=False, eq=False)
class S3Target:
    endpoint: str
    """Empty for Amazon's own, which depends on each bucket's region."""
    region: str
    key_id: str
    key: str
    token: str | None = None
    addressing: str = "auto"

    @property
    def address(self) -> str:
        return self.endpoint or _AMAZON


class S3Settings(OwnNameSettings):
    usual_url = ""

    service_url = address("serviceUrl", "The S3 endpoint, with no bucket in it.").optional()
    key_id = replace(secret("accessKeyId", "The access key's id."), is_secret=False)
    key = secret("secretAccessKey", "The access key's secret.")

    def target(self) -> S3Target:
        is_usual = self.usual_url and not (self.service_url or "").strip()
        url = Url.parse(self.usual_url) if is_usual else url_at(self.node.get("serviceUrl"))
        endpoint = url.origin + url.path.rstrip("/")
        region = re.search(_REGION, url.host)
        return S3Target(
            "" if endpoint == _AMAZON else endpoint,
            region[1] if region else "us-east-1",
            self.usable(self.key_id, "access key id").strip(),
            self.usable(self.key, "secret access key").strip(),
        )


class AmazonSettings(S3Settings):
    usual_url = _AMAZON

    kind = choice(
        "authenticationType",
        "Temporary credentials also have a session token.",
        *("AccessKey", "TemporarySecurityCredentials"),
    ).default("AccessKey")
    token = secret("sessionToken", "The token of temporary credentials.")

    def target(self) -> S3Target:
        if self.kind == "AccessKey" and not self.token:
            return super().target()
        return replace(super().target(), token=self.usable(self.token, "session token").strip())


class CompatibleSettings(S3Settings):
    has_path_style = flag(
        "forcePathStyle", "Put the bucket in the URL's path, and not in its host's name."
    ).default(False)

    def target(self) -> S3Target:
        return replace(super().target(), addressing="path" if self.has_path_style else "virtual")


class GoogleSettings(S3Settings):
    usual_url = "https://storage.googleapis.com"


class OracleSettings(S3Settings):
    """Its endpoint holds the tenancy's namespace, so there is no usual one."""
