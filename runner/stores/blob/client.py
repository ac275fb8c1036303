"""The SDK's client."""

from functools import cached_property

from azure.storage.blob import BlobServiceClient, ExponentialRetry

from runner.stores.azure_calls import AzureCalls
from runner.stores.base import StoreContext
from runner.stores.blob.credentials import credential_for
from runner.stores.blob.settings import BlobTarget


class BlobClient(AzureCalls):
    def __init__(self, target: BlobTarget, context: StoreContext) -> None:
        super().__init__(target.endpoint, context)
        self._target = target

    @cached_property
    def service(self) -> BlobServiceClient:
        target = self._target
        return BlobServiceClient(
            target.endpoint,
            credential_for(target, self.context),
            **self.guarded_options(ExponentialRetry),
        )
