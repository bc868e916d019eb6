"""Starting and stopping the server: its folder, its token and its socket."""

import faulthandler
import gc
import os
import re
import secrets
import socket
import stat
import sys
from dataclasses import dataclass
from pathlib import Path
from types import FrameType

import uvicorn
from fastapi import FastAPI
from pydantic import Field, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict
from threadpoolctl import threadpool_limits

from nextpoint.app import logs
from nextpoint.app.api.access import Access
from nextpoint.app.api.application import create_app
from nextpoint.app.protocol import BoundedProtocol
from nextpoint.app.store.database import CannotOpen, Database
from nextpoint.client.local import TOKEN_FILE, data_folder, is_loopback

# After a signal: the time that requests have to finish, and that after which nothing is waited for.
_DRAIN_SECONDS, _EXIT_SECONDS = 2, 4.5


class CannotStart(Exception):
    pass


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="NEXTPOINT_", env_ignore_empty=True)

    token: str | None = Field(None, repr=False)
    database_url: str | None = Field(None, repr=False)
    hosts: str = ""
    cors_origins: str = ""
    print_token: bool = True
    model_timeout: float = Field(60, gt=0)  # Only checked here: the worker reads it.


@dataclass(frozen=True)
class Options:
    """Those of `nextpoint serve`, which describes them."""

    host: str
    port: int
    data: Path | None
    no_auth: bool
    tls_cert: Path | None
    tls_key: Path | None
    proxies: str
    log_level: str


class _Server(uvicorn.Server):
    greeting = ""

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        gc.freeze()  # Collections then skip all that was imported, and take no visible time.
        gc.set_threshold(50_000)  # A large import makes millions of objects, and no garbage.
        print(self.greeting, flush=True)

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        if not self.should_exit:
            # This timer needs no interpreter. What it cuts off has not been acknowledged.
            nowhere = os.open(os.devnull, os.O_WRONLY)
            faulthandler.dump_traceback_later(_EXIT_SECONDS, file=nowhere, exit=True)
        super().handle_exit(sig, frame)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        assert isinstance(self.config.app, FastAPI)
        self.config.app.state.backend.hang_up()  # Open streams would hold up the shutdown.
        await super().shutdown(sockets)


def serve(options: Options) -> None:
    settings, folder = _checked_settings(options), options.data or data_folder()
    origins = _origins(settings.cors_origins, no_auth=options.no_auth)
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        database = Database.open(settings.database_url, folder)
        token = None if options.no_auth else settings.token or _stored_token(folder / TOKEN_FILE)
    except CannotOpen as error:
        raise CannotStart(error) from None
    except OSError as error:
        raise CannotStart(f"cannot use the data in {folder}: {error}") from None
    access = Access(token, _hosts(options.host, settings.hosts), origins)
    server = _Server(_config(create_app(database, access), options))
    listener = _listen(options.host, options.port)

    threadpool_limits(1)
    sys.setswitchinterval(0.0005)  # A large request's thread must not hold up the loop's.
    url = _url(options, listener.getsockname()[1])
    fragment = f"#token={token}" if token and _may_print_token(settings) else ""
    server.greeting = f"nextpoint is serving {database.name} at {url}/{fragment}"
    with logs.logging_aside(options.log_level, [token] if token else []):
        server.run([listener])


def _checked_settings(options: Options) -> Settings:
    try:
        settings = Settings()
    except ValidationError as error:
        fault = error.errors()[0]
        raise CannotStart(f"NEXTPOINT_{str(fault['loc'][0]).upper()}: {fault['msg']}") from None
    if options.no_auth and not is_loopback(options.host):
        raise CannotStart(f"--no-auth is accepted on loopback only, not on {options.host}")
    if settings.token and not all("!" <= letter <= "~" for letter in settings.token):
        raise CannotStart("NEXTPOINT_TOKEN must be ASCII without spaces, to fit in a header")
    if options.tls_key and not options.tls_cert:
        raise CannotStart("--tls-key needs --tls-cert")
    return settings


def _may_print_token(settings: Settings) -> bool:
    """A file is a log, and so is the socket of systemd's journal."""
    is_for_a_reader = sys.stdout.isatty() or stat.S_ISFIFO(os.fstat(sys.stdout.fileno()).st_mode)
    return settings.print_token and not settings.token and is_for_a_reader


def _config(app: FastAPI, options: Options) -> uvicorn.Config:
    config = uvicorn.Config(
        app,
        http=BoundedProtocol,
        ws="none",
        log_config=None,
        access_log=False,
        server_header=False,
        forwarded_allow_ips=options.proxies,
        ssl_certfile=options.tls_cert,
        ssl_keyfile=options.tls_key,
        # Instruments pause between points, and a socket that closes as they return fails them.
        timeout_keep_alive=3600,
        timeout_graceful_shutdown=_DRAIN_SECONDS,
    )
    try:
        config.load()
    except OSError as error:
        raise CannotStart(
            f"cannot use the certificate {options.tls_cert}; it and its key must be PEM: {error}"
        ) from None
    return config


def _listed(setting: str) -> list[str]:
    return setting.lower().replace(",", " ").split()


def _hosts(host: str, setting: str) -> frozenset[str]:
    machine = socket.gethostname()
    return frozenset(_listed(f"{setting} {host} {machine} {machine.partition('.')[0]}"))


def _origins(setting: str, *, no_auth: bool) -> tuple[str, ...]:
    origins = tuple(origin.removesuffix("/") for origin in _listed(setting))
    for origin in origins:
        if origin == "*" and no_auth:
            raise CannotStart("with --no-auth, NEXTPOINT_CORS_ORIGINS must name each origin")
        if not re.fullmatch(r"\*|https?://[^/*?#@]+", origin):
            raise CannotStart(
                "NEXTPOINT_CORS_ORIGINS takes origins such as https://status.example.org:8443, "
                f"not {origin}"
            )
    return origins


def _stored_token(path: Path) -> str:
    if not path.exists() or not path.read_text().strip():
        with open(path, "w", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(logs.TOKEN_PREFIX + secrets.token_hex(24) + "\n")
    return path.read_text().strip()


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise CannotStart(f"cannot listen on {host}, port {port}: {error.strerror}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _url(options: Options, port: int) -> str:
    name = socket.gethostname() if options.host in ("0.0.0.0", "::") else options.host
    scheme = "https" if options.tls_cert else "http"
    return f"{scheme}://[{name}]:{port}" if ":" in name else f"{scheme}://{name}:{port}"
