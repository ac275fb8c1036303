"""The mark that stands in a definition where an ARM template gave no value.

It is plain text, so it survives an import, and Validate finds it until someone fills it in.
"""

import re

GAP = re.compile(r"<ARM gave no value for ([^<>]+)>", re.IGNORECASE)


def gap(what: str) -> str:
    return f"<ARM gave no value for {re.sub('[<>/;]', '_', what)}>"
