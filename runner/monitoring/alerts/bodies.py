"""A digest as each channel wants it. Names and errors are never read as that channel's markup."""

from html import escape
from typing import Any

from factories.environments.environment import LIVE
from runner.monitoring.alerts.digests import Digest, Line

MOST_LINES_IN_CHAT = 10
"""Teams refuses a message of over 28 KB."""


def subject(digest: Digest) -> str:
    mode = "" if digest["environment"] == LIVE else f", {digest['environment']}"
    return " ".join(f"[{digest['factory']}{mode}] {digest['title']}".split())


def plain_text(digest: Digest) -> str:
    lines = digest["alerts"]
    parts = [
        "\n".join(filter(None, [_heading(each), each["detail"], each["url"]])) for each in lines
    ]
    return "\n\n".join([*parts, f"{_footer(digest, lines)}\n{digest['url']}\n"])


def for_programs(digest: Digest, delivery_id: str) -> dict[str, Any]:
    return {"id": delivery_id, **digest, "text": escape(plain_text(digest), quote=False)}


def for_slack(digest: Digest) -> dict[str, Any]:
    def block(text: str, url: str, label: str) -> list[dict[str, Any]]:
        link = {"type": "mrkdwn", "text": f"<{escape(url, quote=False)}|{label}>"}
        words = {"type": "plain_text", "text": escape(text, quote=False)[:3000], "emoji": False}
        return [{"type": "section", "text": words}, {"type": "context", "elements": [link]}]

    lines = digest["alerts"][:MOST_LINES_IN_CHAT]
    blocks = [
        part
        for each in lines
        for part in block(f"{_heading(each)}\n{each['detail']}".strip(), each["url"], "Open")
    ]
    return {
        "text": escape(subject(digest), quote=False),
        "blocks": [*blocks, *block(_footer(digest, lines), digest["url"], "Dashboard")],
    }


def for_teams(digest: Digest) -> dict[str, Any]:
    def block(text: str, url: str = "", **look: object) -> dict[str, Any]:
        # Unlike a TextBlock, a TextRun is not Markdown.
        action = {"selectAction": {"type": "Action.OpenUrl", "url": url}} if url else {}
        run = {"type": "TextRun", "text": text, **action, **look}
        return {"type": "RichTextBlock", "inlines": [run]}

    lines, body = digest["alerts"][:MOST_LINES_IN_CHAT], []
    for each in lines:
        body.append(block(_heading(each), each["url"], weight="Bolder"))
        body += [block(each["detail"])] if each["detail"] else []
    body.append(block(_footer(digest, lines), digest["url"], size="Small"))
    card = {"type": "AdaptiveCard", "version": "1.2", "body": body}
    attachment = {"contentType": "application/vnd.microsoft.card.adaptive", "content": card}
    return {"type": "message", "attachments": [attachment]}


def _heading(line: Line) -> str:
    return line["title"] + (
        f", and {line['count'] - 1:,} more like it" if line["count"] > 1 else ""
    )


def _footer(digest: Digest, shown: list[Line]) -> str:
    left_out = digest["count"] - sum(line["count"] for line in shown)
    more = f"{left_out:,} more did not fit in this message. " if left_out else ""
    return f"{more}Sent by the alert rule '{digest['rule']}' of the factory {digest['factory']}."
