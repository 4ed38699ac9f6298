"""The version, as a constant because reading the package's metadata slows every start."""

VERSION = "0.1.0"
