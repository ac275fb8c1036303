"""Results as the JUnit XML that CI services read."""

import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from runner.testing.running import Result

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def junit_xml(factory_name: str, results: list[Result]) -> bytes:
    root = Element("testsuites")
    suite = SubElement(
        root,
        "testsuite",
        name=_legal(factory_name),
        tests=str(len(results)),
        failures=str(sum(not each.passed for each in results)),
        errors="0",
        time=f"{sum(each.seconds for each in results):.3f}",
    )
    for each in results:
        file, name, message = map(_legal, (each.file, each.name, each.message))
        case = SubElement(
            suite, "testcase", classname=file, file=file, name=name, time=f"{each.seconds:.3f}"
        )
        if not each.passed:
            SubElement(case, "failure", message=message.partition("\n")[0]).text = message
    indent(root)
    document: bytes = tostring(root, "utf-8", xml_declaration=True)
    return document


def _legal(text: str) -> str:
    return _NOT_IN_XML.sub(lambda match: ascii(match[0])[1:-1], text)
