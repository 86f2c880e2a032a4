"""An HTTP client that stops reading a body at a size limit. Import it late: the SDK is slow to load."""

import ssl
from contextlib import aclosing
from typing import Any
from urllib.parse import urlsplit

import openai

from kappadesk.llm.addresses import LOOPBACK

LARGEST_REPLY = 16_000_000  # bytes, once decompressed; log-probabilities take about 1 kB a token


class BoundedClient(openai.DefaultAsyncHttpxClient):
    def __init__(self, address: str, **options: Any) -> None:
        """For requests to this address alone, so it follows no redirect."""
        url = urlsplit(address)
        local = url.hostname in LOOPBACK
        # Loading the certificates takes as long as ten requests, and plain HTTP on this machine needs none.
        verify = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if local and url.scheme == "http" else True
        super().__init__(follow_redirects=False, verify=verify, trust_env=not local, **options)

    async def send(self, request: Any, **options: Any) -> Any:
        """The response, with a body that is cut soon after the limit. The SDK would read all of it, errors too."""
        response = await super().send(request, **options | {"stream": True})
        body = bytearray()
        chunks: Any = response.aiter_bytes()
        async with aclosing(response), aclosing(chunks):
            async for chunk in chunks:
                body += chunk
                if len(body) > LARGEST_REPLY:
                    break
        response.headers.pop("content-encoding", None)
        return type(response)(response.status_code, headers=response.headers, content=bytes(body), request=request)
