"""Writing the systemd unit that runs edgefer from boot."""

import os
import re
import sys
from pathlib import Path
from string import Template
from typing import NamedTuple

from edgefer.edge.core.errors import OutputError, UsageError
from edgefer.edge.core.files import write_atomically
from edgefer.edge.device.profiles import FIRMWARE, board_family

TEMPLATES = FIRMWARE / "systemd"
UNIT = Path("/etc/systemd/system/edgefer.service")
CONFIG = Path("/etc/edgefer/config.toml")


class Account(NamedTuple):
    name: str
    uid: int


def find_account(name: str | None) -> Account:
    """The account that the service runs as.

    The default is the user who ran sudo, since the install may lie in their private home folder.
    """
    import pwd  # Windows lacks it.

    name = name or os.environ.get("SUDO_USER")
    try:
        entry = pwd.getpwnam(name) if name else pwd.getpwuid(os.getuid())
    except KeyError:
        raise UsageError(
            f"there is no user {name or os.getuid()}", hint="name one with --user"
        ) from None
    return Account(entry.pw_name, entry.pw_uid)


def unit_text(config: Path, user: str) -> str:
    devices = "devices-jetson.conf" if board_family() == "jetson" else "devices.conf"
    return Template((TEMPLATES / "edgefer.service").read_text()).substitute(
        python=_quoted(sys.executable),
        config=_quoted(str(config.absolute())).replace("$", "$$"),
        user=user,
        devices=(TEMPLATES / devices).read_text(),
    )


def install(config: Path, user: Account, root: Path) -> list[Path]:
    """Write the unit under `root`, and a settings file if there is none. Returns their paths."""
    unit, settings = (root / path.absolute().relative_to("/") for path in (UNIT, config))
    if not os.access(next(folder for folder in unit.parents if folder.exists()), os.W_OK):
        raise OutputError(
            f"cannot write {unit}", hint=f"run: sudo {sys.executable} -m edgefer service install"
        )
    write_atomically(unit, os.fsencode(unit_text(config, user.name)), parents=True)
    if settings.exists():
        return [unit]
    write_atomically(settings, (TEMPLATES / "config.toml").read_bytes(), parents=True)
    # The user may add passwords to it.
    os.chown(settings, user.uid, -1)
    settings.chmod(0o600)
    return [unit, settings]


def _quoted(word: str) -> str:
    """`word` as one argument in a unit file, under systemd's rules for quotes and %."""
    if not word.isprintable():
        raise UsageError(f"a unit cannot name the path {word!r}", hint="rename it")
    escaped = re.sub(r'["\\]', r"\\\g<0>", word).replace("%", "%%")
    return escaped if re.fullmatch(r"[\w/.+-]+", word) else f'"{escaped}"'
