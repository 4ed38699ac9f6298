"""An MQTT broker's address."""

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
    """Read the URL of `--mqtt`. Errors never quote it, since it may hold a password."""
    try:
        parts = urlsplit(url)
        port = parts.port or PORTS[parts.scheme]
        prefix = unquote(parts.path).strip("/") or "edgefer"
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
    user, in_url = (part and unquote(part) for part in (parts.username, parts.password))
    return Broker(parts.hostname, port, parts.scheme == "mqtts", prefix, user, in_url or password)
