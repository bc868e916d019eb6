"""A check of JSON before it is parsed: two bytes of it can take a hundred of memory."""

from nextpoint.app.campaign import limits
from nextpoint.app.campaign.errors import TooLarge


def check_json_size(text: bytes) -> None:
    """Count marks, those within strings too. The parser itself limits the nesting."""
    if text.count(b"[") + text.count(b"{") > limits.JSON_CONTAINERS:
        raise TooLarge(
            f"JSON may hold {limits.JSON_CONTAINERS} lists and objects; "
            "send it in parts, and arrays as .npy files"
        )
