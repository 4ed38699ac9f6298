"""Where the preview listens, and whom it answers."""

import hmac
import ipaddress
import re
import secrets
import socket
from dataclasses import dataclass, field
from urllib.parse import unquote_to_bytes

from edgefer.edge.core.errors import UsageError

DEFAULT_PORT = 8420
MIN_TOKEN_LENGTH = 8
_HOST_AND_PORT = re.compile(
    r"(?:\[(?P<ipv6>[0-9a-f:.]+)\]|(?P<name>[\w.-]*))(?::(?P<port>\d{1,5}))?"
)


@dataclass(frozen=True)
class Access:
    """The preview's address and token.

    Every change needs the token. So does looking, except on loopback when the user gave no token.

    Attributes:
        made_token: The user gave none, and so it is random.
    """

    host: str
    port: int
    token: str = field(repr=False)
    made_token: bool = False

    @property
    def is_open_to_view(self) -> bool:
        return self.made_token and _is_loopback(self.host)

    def allows_host(self, header: str) -> bool:
        """Whether a Host header names this device. Refusing other names stops DNS rebinding."""
        match = _HOST_AND_PORT.fullmatch(header.lower())
        name = (match["ipv6"] or match["name"]) if match else ""
        if _is_loopback(name) or _is_loopback(self.host):
            return _is_loopback(name)
        own = socket.gethostname().lower()
        names = {self.host, own, *(f"{own}.{home}" for home in ("local", "lan", "home.arpa"))}
        return _as_address(name) is not None or name in names

    def allows_token(self, offered: bytes) -> bool:
        """`offered` is all that follows `token=` or `Bearer`. People paste it in unescaped."""
        as_form_value = offered.partition(b"&")[0].replace(b"+", b" ")
        readings = offered, unquote_to_bytes(offered), unquote_to_bytes(as_form_value)
        token = self.token.encode(errors="surrogateescape")
        return any(hmac.compare_digest(reading, token) for reading in readings)

    def link(self, port: int) -> str:
        """The page's address, for the log. It shows the token only if we made it."""
        address = _as_address(self.host)
        host = f"{socket.gethostname()}.local" if address and address.is_unspecified else self.host
        token = self.token if self.made_token else "YOUR-TOKEN"
        return f"http://{f'[{host}]' if ':' in host else host}:{port}/?token={token}"


def parse_access(address: str | None, token: str | None) -> Access:
    """Read `--preview-address` and `--preview-token`. Without a token, a random one is made."""
    text = f":{address}" if address and address.isdecimal() else address or ""
    match = _HOST_AND_PORT.fullmatch(text.lower())
    if match is None or int(match["port"] or 0) > 65535:
        raise UsageError(f"--preview-address must be PORT, HOST or HOST:PORT, not {address}")
    if token is not None and len(token) < MIN_TOKEN_LENGTH:
        raise UsageError(f"--preview-token needs at least {MIN_TOKEN_LENGTH} characters")
    host = match["ipv6"] or match["name"] or "127.0.0.1"
    port = int(match["port"] or DEFAULT_PORT)
    if token is None:
        return Access(host, port, secrets.token_urlsafe(16), made_token=True)
    return Access(host, port, token)


def _as_address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None


def _is_loopback(name: str) -> bool:
    address = _as_address(name)
    return address.is_loopback if address else name == "localhost"
