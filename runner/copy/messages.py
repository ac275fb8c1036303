"""The wrapper that ADF puts around a copy's error message, because pipelines search it."""

import re

_TYPE = "Microsoft.DataTransfer.Common.Shared.HybridDeliveryException"
_WRAPPED = re.compile(r"ErrorCode=\w+,'Type=[\w.]+,Message=(.*?),Source=Headrace,'", re.DOTALL)


def adf_message(code: str, message: str) -> str:
    return f"ErrorCode={code},'Type={_TYPE},Message={message},Source=Headrace,'"


def plain_message(message: str) -> str:
    """The sentence for people. Text around a wrapper, or with none, stays as it is."""
    return _WRAPPED.sub(r"\1", message)
