"""Who may use the server."""

import os
import re
import secrets
from collections.abc import Mapping
from ipaddress import ip_address
from urllib.parse import urlsplit

from mice_allennlp.messages.errors import MiceError


def chosen_token() -> str:
    token = os.environ.get("MICE_TOKEN") or secrets.token_urlsafe(24)
    if not re.fullmatch("[!-~]+", token):
        raise MiceError(
            "MICE_TOKEN holds a space or a character that a request cannot carry. Use ASCII "
            "letters, digits and punctuation, or unset it to get a new token."
        )
    return token


def is_loopback(host: str | None) -> bool:
    try:
        return ip_address(host or "").is_loopback
    except ValueError:
        return host == "localhost"


def refusal(headers: Mapping[str, str], is_local: bool) -> tuple[int, str] | None:
    """
    A status and its reason, for a request from another site. A server that `is_local` must be
    called by a loopback name, since that site could point a name of its own at this machine.
    """
    host = headers.get("host", "")
    try:
        name, origin = urlsplit(f"//{host}").hostname, urlsplit(headers.get("origin", f"//{host}"))
    except ValueError:
        return 400, "the Host or Origin header is malformed."
    if is_local and not is_loopback(name):
        return 403, "this server answers only at a loopback address. Open the one that it printed."
    if origin.netloc.lower() != host.lower():
        return 403, "another site's page may not use this server."
    return None


def has_token(headers: Mapping[str, str], token: str) -> bool:
    given = headers.get("authorization", "")
    return secrets.compare_digest(given.encode(), f"Bearer {token}".encode())
