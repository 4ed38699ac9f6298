"""An MQTT broker's address, and this device's name there."""

import re
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

from edgefer.edge.core.errors import UsageError

PORTS = {"mqtt": 1883, "mqtts": 8883}


@dataclass(frozen=True)
class Broker:
    host: str
    port: int
    secure: bool
    prefix: str
    user: str | None
    password: str | None = field(repr=False)

    def __str__(self) -> str:
        return f"the MQTT broker {self.host}:{self.port}"


def parse_broker(url: str, password: str | None = None) -> Broker:
    """Messages never quote the URL, which may hold a password."""
    try:
        parts = urlsplit(url)
        port, prefix = (
            parts.port or PORTS[parts.scheme],
            unquote(parts.path).strip("/") or "edgefer",
        )
        # An unescaped / ? or # in a password would turn part of it into the host or the topic.
        if (
            parts.scheme not in PORTS
            or not parts.hostname
            or "@" in prefix
            or {"?", "#"} & set(url)
        ):
            raise ValueError
        parts.hostname.encode("idna")
    except (ValueError, KeyError):
        raise UsageError(
            "--mqtt must read mqtt[s]://[USER:PASSWORD@]HOST[:PORT][/PREFIX]",
            hint="in a password, write / ? # as %2F %3F %23",
        ) from None
    if {"+", "#"} & set(prefix) or prefix.startswith("$") or not prefix.isprintable():
        raise UsageError("the topic prefix of --mqtt cannot hold + or #, or start with $")
    user, own = (part and unquote(part) for part in (parts.username, parts.password))
    return Broker(parts.hostname, port, parts.scheme == "mqtts", prefix, user, own or password)


def checked_device(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name):
        raise UsageError(f"--device takes up to 64 of A-Z, a-z, 0-9, _ and -, not {name}")
    return name
