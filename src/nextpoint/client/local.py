"""Where a server on this machine keeps its data and its token. The server uses this too."""

import ipaddress
import os
import sys
from pathlib import Path

TOKEN_FILE = "token"


def data_folder() -> Path:
    if chosen := os.environ.get("NEXTPOINT_DATA"):
        return Path(chosen)
    usual = {"darwin": "Library/Application Support", "win32": "AppData/Local"}
    variable = "LOCALAPPDATA" if sys.platform == "win32" else "XDG_DATA_HOME"
    base = os.environ.get(variable) or Path.home() / usual.get(sys.platform, ".local/share")
    return Path(base, "nextpoint")


def stored_token(folder: Path | None = None) -> str | None:
    try:
        return ((folder or data_folder()) / TOKEN_FILE).read_text().strip() or None
    except OSError:
        return None


def flush_names(folder: Path) -> None:
    """Make a new name in a folder survive a power cut. Windows has no call for it."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False
