"""An HTTP client that stops reading a body at a size limit. Import it late: the SDK is slow to load."""

from contextlib import aclosing
from typing import Any

import openai

LARGEST_REPLY = 16_000_000  # bytes, once decompressed; log-probabilities take about 1 kB a token


class BoundedClient(openai.DefaultAsyncHttpxClient):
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
