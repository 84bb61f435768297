"""Which of the environment's secrets a server may get."""

import os
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

from mice_allennlp.messages.advice import option
from mice_allennlp.messages.errors import MiceError

_PORTS = {"http": 80, "https": 443}
_EXAMPLE = "MY_KEY"


class Credentials:
    """
    OpenAI's variables go to OpenAI, or to the server in `OPENAI_BASE_URL`. Any other server gets
    only the key in `variable`. `part` is the setting that holds the endpoint, for advice.
    """

    def __init__(self, url: str, variable: str | None, part: str | None) -> None:
        self._is_openai, self._part = _is_openai(url), part
        self._variable = variable or ("OPENAI_API_KEY" if self._is_openai else "")
        self._key = os.environ.get(self._variable, "").strip()

    def client(self, openai: Any, *on_response: Callable[[Any], None], **options: Any) -> Any:
        """It follows no redirect, which would take texts and ids to a host that nobody named."""
        on_request = [] if self._is_openai else [self._replace_headers]
        hooks = {"request": on_request, "response": [*on_response]}
        http = openai.DefaultHttpxClient(follow_redirects=False, event_hooks=hooks)
        return openai.OpenAI(api_key=self._key or "none", http_client=http, **options)

    def _replace_headers(self, request: Any) -> None:
        """All of them: the library fills in more from the environment than it documents."""
        request.headers.clear()
        request.headers.update(
            {
                "Host": request.url.netloc.decode(),
                "User-Agent": "mice-allennlp",
                "Accept": "application/json",
                "Content-Type": "application/json",
                "Content-Length": str(len(request.content)),
                "Authorization": f"Bearer {self._key or 'none'}",
            }
        )

    def hidden_in(self, text: str) -> str:
        # A placeholder such as "x", as local servers take, is no secret and would match words.
        return text.replace(self._key, "[key]") if len(self._key) >= 8 else text

    @property
    def advice(self) -> str:
        if self._key:
            return f"Check that the key in {self._variable} is right, and may use this model."
        if self._variable:
            return f"Put its key in the environment variable {self._variable}."
        naming = (
            f"pass {option(f'{self._part}.client.key_variable', _EXAMPLE)}"
            if self._part
            else f'add "client": {{"key_variable": "{_EXAMPLE}"}} beside its "endpoint"'
        )
        return (
            "It was sent no key, since OPENAI_API_KEY goes only to OpenAI or to OPENAI_BASE_URL. "
            f"Put its key in an environment variable such as {_EXAMPLE}, and {naming}."
        )


def check_url(url: Any) -> None:
    origin = _origin(str(url))
    if "@" in str(url).partition("//")[2].partition("/")[0] or "?" in str(url):
        raise MiceError(
            "an endpoint's URL is stored with the run, so it may hold no password and no query. "
            "Put the key in an environment variable, and name that in its client.key_variable."
        )
    if origin is None:
        raise MiceError(f'the endpoint is "{url}". Give a URL, such as http://localhost:8000/v1.')


def _is_openai(url: str) -> bool:
    if (origin := _origin(url)) is None:
        return False
    scheme, host, port = origin
    is_own = (scheme, port) == ("https", 443) and f".{host}".endswith(".api.openai.com")
    return is_own or origin == _origin(os.environ.get("OPENAI_BASE_URL", ""))


def _origin(url: str) -> tuple[str, str, int] | None:
    """The scheme, the host and the port. `None` if parsers might disagree on them."""
    try:
        parts = urlsplit(url)
        port = parts.port
    except ValueError:
        return None
    if parts.scheme not in _PORTS or not parts.hostname or {*"\\ "} & {*parts.netloc}:
        return None
    return parts.scheme, parts.hostname, _PORTS[parts.scheme] if port is None else port
