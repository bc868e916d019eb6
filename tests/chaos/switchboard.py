"""A load balancer that loses answers on their way back."""

import asyncio
import random
import threading
from collections import Counter
from contextlib import suppress

_LOST_SHARE = 0.02


class Switchboard:
    """Passes each connection to one of `ports` on loopback, and counts the answers."""

    def __init__(self, seed):
        self.ports, self.counts = {}, Counter()
        self._random = random.Random(seed)
        self._loop = asyncio.new_event_loop()
        server = self._loop.run_until_complete(asyncio.start_server(self._serve, "127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        threading.Thread(target=self._loop.run_forever, daemon=True).start()

    async def _serve(self, from_client, to_client):
        with suppress(OSError):
            port = self._random.choice(list(self.ports.values()))
            from_server, to_server = await asyncio.open_connection("127.0.0.1", port)
            await asyncio.gather(
                self._pass_on(from_client, to_server, lambda data: len(data)),
                self._pass_on(from_server, to_client, self._surviving),
            )
        to_client.close()

    async def _pass_on(self, reader, writer, surviving):
        with suppress(OSError):
            while data := await reader.read(2**16):
                writer.write(data[: (size := surviving(data))])
                if size < len(data):
                    break
        writer.close()

    def _surviving(self, data):
        if data.startswith(b"HTTP/1.1 5"):
            is_polite = data.startswith(b"HTTP/1.1 503") and b"retry-after:" in data.lower()
            self.counts["503 with Retry-After" if is_polite else "other 5xx"] += 1
        if self._random.random() > _LOST_SHARE:
            return len(data)
        self.counts["answers lost"] += 1
        return self._random.choice([0, self._random.randrange(len(data))])
