"""HTTP with a limit on a request's headers. uvicorn would keep all that a stranger sends."""

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from nextpoint.app.campaign import limits


class BoundedProtocol(HttpToolsProtocol):
    _since_progress = 0

    def data_received(self, data: bytes | memoryview) -> None:
        self._since_progress += len(data)
        super().data_received(data)
        if self._since_progress > limits.HEAD_BYTES and not self.transport.is_closing():
            self.send_400_response(f"The headers may hold {limits.HEAD_BYTES >> 20} MiB.")

    def on_body(self, body: bytes) -> None:
        self._since_progress = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._since_progress = 0
        super().on_message_complete()
