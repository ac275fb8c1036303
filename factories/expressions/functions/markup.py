"""XML and XPath 1.0. A document can name no entity, file or address."""

import math
import re
from collections.abc import Iterator
from html import escape
from typing import Any

from factories.definitions.node import Json, JsonObject
from factories.expressions.errors import ExpressionError, quoted
from factories.expressions.functions.base import function, wrong_kind
from factories.expressions.limits import ITEM_SIZE, check_size, checked_size, joined
from factories.expressions.values import binary, content_of, text_of

_XML = "application/xml;charset=utf-8"
_MAX_VISITS = 10**8
_DECLARATION = re.compile(r"<\?xml\s[^>]*\?>")
_PSEUDO_ATTRIBUTE = re.compile(r"""\b(version|encoding|standalone)\s*=\s*["']([^"']*)["']""")
_EMPTY_TAG_END = re.compile(r"<!\[CDATA\[.*?\]\]>|<!--.*?-->|<\?.*?\?>|(/>)", re.DOTALL)
_NAME = re.compile(r"[^\W\d][\w.:-]*")
_PATH_TOKEN = re.compile(
    r"""'[^']*'|"[^"]*"|(\[)|(\])"""
    r"|((?:following|preceding|ancestor|parent)[a-z-]{0,8}\s*::|\.\.|\|)"
    r"|(//|descendant[a-z-]{0,8}\s*::|(?<![\w*)\].])\s*/)"
)


def is_xml(value: Json) -> bool:
    return isinstance(value, dict) and "xml" in str(value.get("$content-type", ""))


@function("xml")
def xml(value: str | JsonObject) -> Json:
    if isinstance(value, dict) and content_of(value) is None:
        text = _document_from(value)
    else:
        text = text_of(value).removeprefix("\ufeff")
    declaration = _DECLARATION.match(text)
    written = (declaration[0] if declaration else "") + _written(_parsed(text).getroottree())
    return binary(written.encode(), _XML)


@function("xpath")
def xpath(document: Json, path: str) -> Json:
    from lxml import etree

    if not is_xml(document):
        raise wrong_kind("xpath", "the result of xml(...)", document, 0)
    root = _parsed(text_of(document))
    _check_effort(path, int(root.xpath("count(//*)")))
    try:
        found = etree.XPath(path, regexp=False, smart_strings=False)(root.getroottree())
    except (etree.XPathError, ValueError):
        raise ExpressionError("this is not a path that XPath 1.0 can follow", argument=1) from None
    if isinstance(found, float) and not math.isfinite(found):
        raise ExpressionError("the path does not give a finite number", argument=1)
    if not isinstance(found, list):
        return found if isinstance(found, bool | float) else str(found)
    results: list[Json] = []
    size = 0
    for node in found:
        is_element = etree.iselement(node)
        text = _written(node) if is_element else str(node[1] if isinstance(node, tuple) else node)
        size += len(text) + ITEM_SIZE
        check_size(size)
        results.append(binary(text.encode(), _XML) if is_element else text)
    return results


def _check_effort(path: str, elements: int) -> None:
    """A search cannot be stopped once it starts, and each search inside another multiplies it.

    So does a union or a step up or sideways, whose nodes libxml2 compares pair by pair.
    """
    depth, searching_depths, sideways = 0, {0}, 0
    for token in _PATH_TOKEN.finditer(path):
        depth += bool(token[1]) - bool(token[2])
        if token[3] and not depth:
            sideways = 1
        elif token[3] or token[4]:
            searching_depths.add(depth)
    if elements ** min(len(searching_depths) + sideways, 64) > _MAX_VISITS:
        raise ExpressionError(
            f"this path could visit more than {_MAX_VISITS:,} elements",
            "Go down the document once: avoid |, .. and a second search inside [ ].",
            argument=1,
        )


def _parsed(text: str) -> Any:
    from lxml import etree

    check_size(ITEM_SIZE * text.count("<"))
    parser = etree.XMLParser(
        encoding="utf-8",
        resolve_entities=False,
        no_network=True,
        load_dtd=False,
        remove_blank_text=True,
        strip_cdata=False,
    )
    try:
        root: Any = etree.fromstring(text.encode(errors="replace"), parser)
    except etree.XMLSyntaxError as error:
        raise ExpressionError(
            f"the text is not XML, from its line {error.lineno}", argument=0
        ) from None
    if root.getroottree().docinfo.doctype:
        raise ExpressionError("XML with a DOCTYPE is refused", argument=0)
    return root


def _written(node: Any) -> str:
    from lxml import etree

    text = etree.tostring(node, encoding="unicode", with_tail=False)
    return _EMPTY_TAG_END.sub(lambda match: " />" if match[1] else match[0], text)


def xml_as_json(text: str) -> Json:
    root = _parsed(text)
    document: JsonObject = {}
    if declaration := _DECLARATION.match(text):
        document["?xml"] = {f"@{k}": v for k, v in _PSEUDO_ATTRIBUTE.findall(declaration[0])}
    document[_name_of(root.tag, root.prefix)] = _element_as_json(root, {})
    checked_size(document)
    return document


def _name_of(tag: str, prefix: str | None) -> str:
    return (f"{prefix}:" if prefix else "") + tag.rpartition("}")[2]


def _element_as_json(element: Any, outer_spaces: dict[str | None, str]) -> Json:
    spaces = element.nsmap
    members: dict[str, list[Json]] = {}
    for prefix, space in spaces.items():
        if outer_spaces.get(prefix) != space:
            members[f"@xmlns:{prefix}" if prefix else "@xmlns"] = [space]
    prefixes = {"{" + space: prefix for prefix, space in spaces.items() if prefix}
    for tag, value in element.attrib.items():
        space = tag.rpartition("}")[0]
        members["@" + _name_of(tag, prefixes.get(space, "xml") if space else None)] = [value]
    if element.text:
        members["#text"] = [element.text]
    for child in element:
        if isinstance(child.tag, str):
            name = _name_of(child.tag, child.prefix)
            members.setdefault(name, []).append(_element_as_json(child, spaces))
        if child.tail:
            members.setdefault("#text", []).append(child.tail)
    result: JsonObject = {k: found[0] if len(found) == 1 else found for k, found in members.items()}
    return result["#text"] if list(result) == ["#text"] else result or None


def _document_from(value: JsonObject) -> str:
    roots = [key for key in value if key != "?xml"]
    if len(roots) != 1 or isinstance(value[roots[0]], list):
        raise ExpressionError("XML needs an object with one property, as its root", argument=0)
    checked_size(value)
    declaration = value.get("?xml")
    start = f"<?xml{_attributes(declaration)}?>" if isinstance(declaration, dict) else ""
    return start + joined(_elements(roots[0], value[roots[0]]))


def _elements(name: str, value: Json) -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            yield from _elements(name, {name: item} if isinstance(item, list) else item)
    elif name in ("#text", "#cdata-section"):
        yield _escaped(value)
    else:
        members: JsonObject = value if isinstance(value, dict) else {"#text": value}
        yield f"<{_checked(name)}{_attributes(members)}>"
        for key, member in members.items():
            if not key.startswith("@"):
                yield from _elements(key, member)
        yield f"</{name}>"


def _attributes(members: JsonObject) -> str:
    return "".join(
        f' {_checked(key[1:])}="{_escaped(value)}"'
        for key, value in members.items()
        if key.startswith("@")
    )


def _checked(name: str) -> str:
    if not _NAME.fullmatch(name):
        raise ExpressionError(f"{quoted(name)} cannot be a name in XML", argument=0)
    return name


def _escaped(value: Json) -> str:
    return escape(str(value).lower() if isinstance(value, bool) else text_of(value))
