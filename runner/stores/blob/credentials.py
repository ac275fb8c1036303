"""What the SDKs sign in to a storage account with."""

from azure.core.credentials import AzureNamedKeyCredential

from runner.outbound.urls import Url
from runner.stores.base import StoreContext
from runner.stores.blob.settings import RESOURCE, BlobTarget
from runner.stores.renewed_token import RenewedToken


def credential_for(
    target: BlobTarget, context: StoreContext
) -> RenewedToken | AzureNamedKeyCredential | str | None:
    if target.identity:
        return RenewedToken(target.identity, context, RESOURCE, Url.parse(target.endpoint))
    if target.key:
        return AzureNamedKeyCredential(target.account, target.key)
    return target.signature or None
