"""Making names and addresses safe to show."""

import re
import textwrap
import zlib

_URL = re.compile(r"(?P<scheme>[A-Za-z][A-Za-z0-9+.-]*://)(?P<login>.*@)?(?P<rest>.*)", re.DOTALL)
# Parameters start at the query, or earlier: some cameras take them in the path, as in
# /user=admin_password=x_channel=1 or /admin:x/live.
_PARAMETERS = re.compile(
    r"(?<=\?)|(?<=/)(?=[^/?]*(?:=|%3D)|[a-z][\w.-]*:\S)"
    r"|(?<=/admin/)(?=[^/]+/)|(?<=/pass/)|(?<=/passwd/)|(?<=/password/)|(?<=/pwd/)"
    r"|(?<=/token/)|(?<=/secret/)|(?<=/key/)",
    re.IGNORECASE,
)
# A password can have any name, so only the parameters that are known to choose a camera are shown.
_CAMERA_CHOICE = re.compile(
    r"(?:^|(?<=[?&;/_]))"
    r"(?:(?:channel|chn?|cam|camera|monitor|input|stream|subtype|profile|track)_?(?:id|no)?"
    r"=\d{1,4}(?=$|[&;/_.])|(?:src|camera|channel)=[\w.-]{1,32}(?=$|&))",
    re.IGNORECASE,
)
# A long run of letters and digits in a path is a stream key or an access token.
_TOKEN = re.compile(r"(?<=/)(?=[a-z]*[A-Z0-9])[A-Za-z0-9]{16,}(?![^/\s?])")


def without_secrets(text: str) -> str:
    """`text`, with the user, the password and other parameters taken out of a URL in it.

    Parameters such as `channel=2` stay, so that the cameras of one recorder can be told apart.
    People type passwords unescaped, so everything up to the last @ counts as the login.
    """
    return _URL.sub(_masked_url, text)


def _masked_url(url: re.Match[str]) -> str:
    scheme, login, rest = url.groups("")
    if scheme.lower() == "file://":
        return url[0]
    # The @ is part of a password among the parameters, so what follows it is not the host.
    if re.search(r"/.*=", login):
        choices = "&".join(_CAMERA_CHOICE.findall(login + rest))
        return f"{scheme}***?{choices}" if choices else f"{scheme}***"
    start = _PARAMETERS.search(rest)
    address, parameters = (rest[: start.start()], rest[start.start() :]) if start else (rest, "")
    shown = _CAMERA_CHOICE.findall(parameters)
    if "&".join(shown) != parameters:
        shown.append("***")
    if password := login.removesuffix("@").partition(":")[2]:
        address = re.sub(rf"(?<=/){re.escape(password)}(?![^/?])", "***", address)
    # Sixteen bits of a token's hash tell two cameras apart, and do not give the token away.
    address = _TOKEN.sub(lambda token: f"***{zlib.crc32(token[0].encode()) >> 16:04x}", address)
    return scheme + address + "&".join(shown)


def printable(text: str) -> str:
    """One line without control characters, which a terminal would obey."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def gist(error: Exception) -> str:
    """Enough of a library's message to name the cause in one line."""
    # onnxruntime puts a C++ function's whole signature first.
    line = str(error).partition("\n")[0].rpartition("&) ")[2]
    return textwrap.shorten(line, 200, placeholder="...")
