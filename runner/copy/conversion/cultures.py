"""How the values of `culture` write numbers and dates."""

from dataclasses import dataclass
from typing import Literal

Order = Literal["MDY", "DMY", "YMD"]

_SPACES = " \u00a0\u202f"


@dataclass(frozen=True)
class Culture:
    name: str
    decimal_point: str
    group_separators: str
    date_order: Order
    date_separator: str

    @property
    def is_english(self) -> bool:
        return self.name.startswith("en-")


_CONVENTIONS: list[tuple[str, str, str, Order, str]] = [
    ("en-US", ".", ",", "MDY", "/"),
    ("en-GB en-AU en-NZ en-IE en-IN en-SG es-MX", ".", ",", "DMY", "/"),
    ("en-CA", ".", ",", "YMD", "-"),
    ("ja-JP zh-CN zh-TW", ".", ",", "YMD", "/"),
    ("ko-KR", ".", ",", "YMD", "-"),
    ("de-DE tr-TR ro-RO", ",", ".", "DMY", "."),
    ("de-AT", ",", "." + _SPACES, "DMY", "."),
    ("de-CH", ".", "'’", "DMY", "."),
    ("es-ES es-AR es-CO it-IT pt-BR nl-BE el-GR id-ID", ",", ".", "DMY", "/"),
    ("nl-NL da-DK", ",", ".", "DMY", "-"),
    ("fr-FR fr-BE pt-PT", ",", _SPACES, "DMY", "/"),
    ("nb-NO fi-FI pl-PL cs-CZ ru-RU uk-UA", ",", _SPACES, "DMY", "."),
    ("sv-SE fr-CA", ",", _SPACES, "YMD", "-"),
]
CULTURES = {
    name.casefold(): Culture(name, point, groups, order, separator)
    for names, point, groups, order, separator in _CONVENTIONS
    for name in names.split()
}
