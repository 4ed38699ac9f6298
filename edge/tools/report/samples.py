"""Samples of the faces' signals, at a rate that falls as a run grows."""

from array import array
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from edgefer.edge.core.labels import ANGLES, SIGNALS

MAX_SAMPLES = 120_000
FIRST_STEP_S = 0.05
# A value takes one byte: whole degrees or hundredths, counted from ZERO.
ZERO = 127
MISSING = 255
_SCALES = {name: 1 if name in ANGLES else 100 for name in SIGNALS}


@dataclass(slots=True)
class Samples:
    """One face's signals. For each time, `values` has a byte for each of `SIGNALS`."""

    times_s: "array[float]" = field(default_factory=lambda: array("d"))
    values: bytearray = field(default_factory=bytearray)


class Sampler:
    """Keeps one sample of each face in each step of time. Past `MAX_SAMPLES`, the step doubles."""

    def __init__(self) -> None:
        self.step_s = FIRST_STEP_S
        # A face's first sample is always kept, so only the later ones count toward the limit.
        self._count = 0
        self._with_several: list[Samples] = []

    def add(self, samples: Samples, time_s: float, signals: dict[str, Any]) -> None:
        times_s = samples.times_s
        if times_s:
            if time_s // self.step_s == times_s[-1] // self.step_s:
                return
            self._count += 1
            if len(times_s) == 1:
                self._with_several.append(samples)
        times_s.append(time_s)
        samples.values.extend([_byte(signals.get(name), scale) for name, scale in _SCALES.items()])
        while self._count > MAX_SAMPLES:
            self._thin()

    def _thin(self) -> None:
        self.step_s *= 2
        for samples in self._with_several:
            times_s = np.array(samples.times_s)
            kept = np.unique(times_s // self.step_s, return_index=True)[1]
            samples.times_s = array("d", times_s[kept])
            samples.values = bytearray(np.reshape(samples.values, (len(times_s), -1))[kept])
        self._with_several = [own for own in self._with_several if len(own.times_s) > 1]
        self._count = sum(len(own.times_s) - 1 for own in self._with_several)


def _byte(value: object, scale: int) -> int:
    if isinstance(value, (int, float)) and abs(value * scale) <= ZERO:
        return ZERO + round(value * scale)
    return MISSING
