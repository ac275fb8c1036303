"""Paging and ETags."""

from collections.abc import Callable
from typing import TypeVar

from django.http import HttpResponse, JsonResponse

from factories.definitions.node import JsonObject
from studio.api.calls import ApiError, Call

T = TypeVar("T")

PAGE_SIZE = 50


def paged(call: Call, by_key: dict[str, T], shape: Callable[[T], JsonObject]) -> HttpResponse:
    """A page goes on from the last key, so nothing is missed if the list changes meanwhile."""
    after = call.request.GET.get("$skipToken", "")
    keys = sorted(key for key in by_key if key > after)
    reply: JsonObject = {"value": [shape(by_key[key]) for key in keys[:PAGE_SIZE]]}
    if len(keys) > PAGE_SIZE:
        reply["nextLink"] = call.url(**{"$skipToken": keys[PAGE_SIZE - 1]})
    return JsonResponse(reply)


def tagged(call: Call, body: JsonObject, etag: str, *, is_new: bool = False) -> HttpResponse:
    headers = {"ETag": f'"{etag}"'}
    if call.request.method in ("GET", "HEAD") and _matches(call, "If-None-Match", etag):
        return HttpResponse(status=304, headers=headers)
    # Version 2's client takes nothing but 200. Version 1's polls the Location of a 201.
    if is_new and call.adf_version == 1:
        return JsonResponse(body, status=201, headers={**headers, "Location": call.url()})
    return JsonResponse(body, headers=headers)


def check_preconditions(call: Call, etag: str | None) -> None:
    """`etag` is None if the resource is not there."""
    if "If-Match" in call.request.headers and not _matches(call, "If-Match", etag):
        fact = "has changed since it was read" if etag else "does not exist"
        raise ApiError(412, "PreconditionFailed", f"If-Match does not hold: the resource {fact}.")
    if _matches(call, "If-None-Match", etag):
        raise ApiError(
            412, "PreconditionFailed", "If-None-Match does not hold: the resource exists."
        )


def _matches(call: Call, header: str, etag: str | None) -> bool:
    # One release of Azure's SDK quotes the tag, and the one before does not.
    listed = call.request.headers.get(header, "").split(",")
    return etag is not None and not {"*", etag}.isdisjoint(
        each.strip().removeprefix("W/").strip('"') for each in listed
    )
