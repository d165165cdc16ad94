"""One HTTP exchange with the server. It uses aiohttp, which needs a fraction of httpx's CPU for a request."""

import asyncio
import io
import urllib.request
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import urlsplit

import aiohttp

from shadow_tasks.worker.faults import describe
from shadow_tasks.worker.options import certificates, is_local

# aiohttp has no time-out for a write that stalls, so a body gets as long as it needs at this speed.
SLOWEST_BYTES_PER_SECOND = 10_000
LARGEST_SINGLE_WRITE = 64 * 1024


class Unreachable(Exception):
    """No answer, or one that says to come back later. The request may or may not have taken effect."""

    def __init__(self, reason: str, retry_after: float = 0) -> None:
        super().__init__(reason)
        self.retry_after = retry_after


@dataclass(frozen=True)
class Response:
    status: int
    headers: Mapping[str, str]
    content: bytes


class Transport:
    """Follows no redirect, which could carry the token to another host."""

    def __init__(self, url: str) -> None:
        self._url = url
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=5, ssl=certificates()),
            cookie_jar=aiohttp.DummyCookieJar(),
            proxy=proxy_for(url),
        )

    async def close(self) -> None:
        await self._session.close()

    async def send(self, method: str, path: str, headers: dict[str, str], body: bytes, timeout: float) -> Response:
        total = timeout + len(body) / SLOWEST_BYTES_PER_SECOND if body else None
        try:
            async with self._session.request(
                method,
                self._url + path,
                headers=headers,
                data=io.BytesIO(body) if len(body) > LARGEST_SINGLE_WRITE else body or None,
                allow_redirects=False,
                timeout=aiohttp.ClientTimeout(total=total, connect=min(timeout, 10), sock_read=timeout),
            ) as response:
                return Response(response.status, response.headers, await response.read())
        except aiohttp.ClientResponseError as error:  # Its own words may hold a proxy's password.
            raise Unreachable(f"Cannot reach {self._url} ({error.status} {error.message}).") from None
        except (aiohttp.ClientError, asyncio.TimeoutError, OSError) as error:
            raise Unreachable(f"Cannot reach {self._url} ({describe(error)}).") from None


def proxy_for(url: str) -> str | None:
    """Not aiohttp's `trust_env`, which looks again for each request, and also sends logins from .netrc."""
    parts, proxies = urlsplit(url), urllib.request.getproxies()
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    if not proxy or is_local(url) or urllib.request.proxy_bypass(parts.netloc):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"
