"""Making names and addresses safe to show."""

import re
import textwrap

_URL = re.compile(r"(?P<scheme>[A-Za-z][A-Za-z0-9+.-]*://)(?:.*@)?(?P<rest>.*)", re.DOTALL)
# Some cameras take their password in the path, as in /user=admin_password=x_channel=1.
_SECRET_IN_PATH = re.compile(r"((?:pass\w*|pwd|token|key|secret|auth\w*)=).*", re.IGNORECASE)


def without_secrets(text: str) -> str:
    """`text`, with the user, password and query values of a URL in it taken out.

    People type passwords unescaped, so all up to the last @ counts as one.
    """

    def clean(url: re.Match[str]) -> str:
        before_at = url[0][: url.start("rest") - url.start()]
        # That @ may itself stand inside a password in the query.
        if re.search(r"/.*=", before_at.removeprefix(url["scheme"])):
            return f"{url['scheme']}***"
        path, mark, query = url["rest"].partition("?")
        path = _SECRET_IN_PATH.sub(r"\1***", path)
        return f"{url['scheme']}{path}{mark}{'***' if query else ''}"

    return _URL.sub(clean, text)


def printable(text: str) -> str:
    """One line without control characters, which a terminal would obey."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def gist(error: Exception) -> str:
    """Enough of a library's message to name the cause in one line."""
    # onnxruntime puts a C++ function's whole signature first.
    line = str(error).partition("\n")[0].rpartition("&) ")[2]
    return textwrap.shorten(line, 200, placeholder="...")
