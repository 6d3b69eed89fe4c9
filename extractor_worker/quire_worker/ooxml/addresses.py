"""Where a link should lead after its text has changed."""

import re
from collections.abc import Iterable
from urllib.parse import quote, unquote

from quire_worker.compose.content import URL_PUNCTUATION

MAX_NOTES = 8

_EMAIL = re.compile(r"[\w.+%'-]{1,64}@[\w-]+(?:\.[\w-]+)+")
_WEB = re.compile(r"[a-z]{3,5}://\S+|(?:[\w-]{1,63}\.){1,9}[^\W\d_]{2,}(?:[:/?#]\S*)?", re.I)
_PHONE = re.compile(r"\+?\(?\d[\d ()./-]{4,24}\d")
_ADDRESS = re.compile(f"{_EMAIL.pattern}|{_WEB.pattern}|{_PHONE.pattern}", re.I)
_FILE = re.compile(r"(?:[A-Za-z]:|\\)\\.+")
_SCHEME = re.compile(r"(?:[a-z]{3,5}:/{2,3}|mailto:|tel:)?(?:www\.)?", re.I)


def followed(target: str, old_text: str, new_text: str) -> tuple[str | None, str]:
    """Return a link's new target, or None if it must go, and a sentence for the reply."""
    old = next((a for a in (*_addresses(old_text), old_text) if _bare(a) == _bare(target)), None)
    if not new_text.strip():
        return None, f"The link to {target[:200]} went with its text."
    if old is None:
        return target, f"The link {new_text[:80]!r} still leads to {target[:200]}."
    found = _addresses(new_text)
    if any(_bare(address) == _bare(target) for address in (*found, new_text)):
        return target, ""
    new = next((address for address in found if address not in _addresses(old_text)), None)
    if new is None:
        return None, f"The link to {target[:200]} was removed: its text is no address now."
    changed = _target_for(new, target)
    return changed, f"The link to {target[:200]} now leads to {changed[:200]}."


def summarised(notes: Iterable[str]) -> list[str]:
    """Leave room in the reply for other warnings."""
    distinct = list(dict.fromkeys(filter(None, notes)))
    more = len(distinct) - MAX_NOTES
    return distinct[:MAX_NOTES] + [f"The text of {more:,} more links changed too."] * (more > 0)


def _addresses(text: str) -> list[str]:
    if _FILE.fullmatch(text.strip()):
        return [text.strip()]
    return [address.rstrip(".,;") for address in _ADDRESS.findall(text)]


def _bare(address: str) -> str:
    """Leave out what people omit when they show an address."""
    address = unquote(address.strip()).lower().replace("\\", "/")
    if address.startswith("mailto:"):
        address = address.partition("?")[0]
    address = _SCHEME.sub("", address, count=1).strip("/")
    return re.sub(r"\D", "", address) if _PHONE.fullmatch(address) else address


def _target_for(address: str, old_target: str) -> str:
    if _FILE.fullmatch(address):
        return f"file:///{address}"
    if _PHONE.fullmatch(address):
        return "tel:" + re.sub(r"[^\d+]", "", address)
    if _EMAIL.fullmatch(address):
        subject = old_target.partition("?")[1:] if old_target.lower().startswith("mailto:") else ()
        return f"mailto:{quote(address, URL_PUNCTUATION)}{''.join(subject)}"
    if "://" not in address:
        address = ("http://" if old_target.startswith("http://") else "https://") + address
    return quote(address, URL_PUNCTUATION)
