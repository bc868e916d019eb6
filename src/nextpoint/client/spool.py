"""Results that wait on disk until the server has them."""

import json
import os
import time
import uuid
from base64 import b64decode, b64encode
from pathlib import Path
from typing import Any, NamedTuple

from nextpoint.client.local import flush_names


class Parcel(NamedTuple):
    """A request that stores results, and is safe to send twice.

    Attributes:
        point: Where a suggestion lay, for whoever has to deal with a refused result.
    """

    path: str
    query: dict[str, Any]
    body: Any
    headers: dict[str, str]
    files: dict[str, bytes]
    point: dict[str, Any] | None = None


class Spool:
    """A folder with a JSON file for each parcel. Several programs may share it."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder).absolute()
        self.folder.mkdir(parents=True, exist_ok=True)

    def waiting(self) -> list[Path]:
        """Return the oldest first."""
        return sorted(self.folder.glob("*.parcel.json"))

    def add(self, parcel: Parcel) -> Path:
        """Return once it is on disk, whole."""
        files = {name: b64encode(content).decode() for name, content in parcel.files.items()}
        path = self.folder / f"{time.time_ns()}-{uuid.uuid4().hex[:8]}.parcel.json"
        draft = path.with_suffix(".draft")
        with draft.open("w", encoding="utf-8") as file:
            json.dump(parcel._asdict() | {"files": files}, file)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
        flush_names(self.folder)
        return path

    def read(self, path: Path) -> Parcel:
        parcel = Parcel(**json.loads(path.read_text("utf-8")))
        return parcel._replace(files={name: b64decode(it) for name, it in parcel.files.items()})

    def set_aside(self, path: Path, reason: str) -> Path:
        """Keep one that cannot be stored, with the reason next to it."""
        (refused := self.folder / "refused").mkdir(exist_ok=True)
        (refused / path.name).with_suffix(".txt").write_text(reason + "\n", "utf-8")
        return path.replace(refused / path.name)
