"""The systemd unit."""

import os
import pwd
import re
import sys
from pathlib import Path
from string import Template

from edgefer.edge.core.errors import OutputError, UsageError
from edgefer.edge.core.files import write_atomically
from edgefer.edge.device.profiles import FIRMWARE, board_profile

TEMPLATES = FIRMWARE / "systemd"
UNIT = Path("/etc/systemd/system/edgefer.service")
CONFIG = Path("/etc/edgefer/config.toml")


def account(name: str | None) -> pwd.struct_passwd:
    """By default the person behind sudo, who can read the install even in a private home."""
    name = name or os.environ.get("SUDO_USER")
    try:
        return pwd.getpwnam(name) if name else pwd.getpwuid(os.getuid())
    except KeyError:
        raise UsageError(
            f"there is no user {name or os.getuid()}", hint="name one with --user"
        ) from None


def unit_text(config: Path, user: str) -> str:
    devices = "devices-jetson.conf" if board_profile().family == "jetson" else "devices.conf"
    return Template((TEMPLATES / "edgefer.service").read_text()).substitute(
        python=_quoted(sys.executable),
        config=_quoted(str(config.absolute())).replace("$", "$$"),
        user=user,
        devices=(TEMPLATES / devices).read_text(),
    )


def install(config: Path, user: pwd.struct_passwd, root: Path) -> list[Path]:
    """Write the unit under `root`, and settings if there are none. Returns what was written."""
    unit, settings = (root / path.absolute().relative_to("/") for path in (UNIT, config))
    if not os.access(next(folder for folder in unit.parents if folder.exists()), os.W_OK):
        raise OutputError(
            f"cannot write {unit}", hint=f"run: sudo {sys.executable} -m edgefer service install"
        )
    write_atomically(unit, os.fsencode(unit_text(config, user.pw_name)), parents=True)
    if settings.exists():
        return [unit]
    write_atomically(settings, (TEMPLATES / "config.toml").read_bytes(), parents=True)
    # It may come to hold passwords.
    os.chown(settings, user.pw_uid, -1)
    settings.chmod(0o600)
    return [unit, settings]


def _quoted(word: str) -> str:
    if not word.isprintable():
        raise UsageError(f"a unit cannot name the path {word!r}", hint="rename it")
    escaped = re.sub(r'["\\]', r"\\\g<0>", word).replace("%", "%%")
    return escaped if re.fullmatch(r"[\w/.+-]+", word) else f'"{escaped}"'
