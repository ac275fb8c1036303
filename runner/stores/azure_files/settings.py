"""The properties of an Azure Files linked service."""

import re
from dataclasses import replace

from factories.definitions.fields import no_effect, text
from runner.stores.blob.settings import BY_IDENTITY, AccountSettings, BlobTarget, locate_account
from runner.stores.sign_in import connection_string, secret


class ShareSettings(AccountSettings):
    service = "file"

    connection_string = connection_string("AccountName with AccountKey or SharedAccessSignature.")
    file_share = text("fileShare", "The share, unless 'sasUri' or 'host' names it.").optional()
    snapshot = text("snapshot", "The time of a snapshot to read in place of the share.").optional()
    service_endpoint = text("serviceEndpoint", BY_IDENTITY).optional()
    host = text("host", "The older way: \\\\ACCOUNT.file.core.windows.net\\SHARE.").optional()
    password = secret("password", "With 'host': the account's key.")
    user_id = no_effect("userId", "The account is the one that 'host' names.")

    @property
    def share(self) -> str:
        by_url = locate_account(self.plain("sasUri"))
        in_host = "".join(self._host_parts[1:2])
        return self.plain("fileShare") or in_host or (by_url.container if by_url else "")

    @property
    def folder(self) -> str:
        """The root, if 'host' goes on below the share."""
        return "/".join(self._host_parts[2:])

    def stated_name(self) -> str | None:
        return super().stated_name() or "".join(self._host_parts[:1]).partition(".")[0] or None

    def target(self) -> BlobTarget:
        """Its container is the share."""
        if self.host and not (self.connection_string or self.sas_uri):
            if len(self._host_parts) < 2:
                raise self.node.get("host").error(
                    "'host' must be like \\\\ACCOUNT.file.core.windows.net\\SHARE."
                )
            found = self._located(f"https://{self._host_parts[0]}", "host")
            found = replace(found, key=self.usable_key(self.password))
        else:
            found = self.account()
        share = self.share or found.container
        if not re.fullmatch(r"[A-Za-z0-9$-]+", share):
            raise self.node.get("fileShare").error(
                "'fileShare' must name the share, in letters, digits and hyphens."
            )
        return replace(found, container=share)

    @property
    def _host_parts(self) -> list[str]:
        return re.findall(r"[^/\\]+", self.plain("host").removeprefix("https:"))
