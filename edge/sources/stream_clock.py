"""The times of a video's frames."""


class StreamClock:
    """Turns a stream's timestamps into times that start at 0 and always rise."""

    MAX_STEP_BACK_S = 0.5
    MAX_STEP_FORWARD_S = 10.0

    def __init__(self, fps: float, may_jump: bool) -> None:
        self._period_s = 1 / fps
        self._may_jump = may_jump
        self._origin_s: float | None = None
        self._time_s = -self._period_s

    def time_of(self, stamp_s: float | None) -> float:
        time_s = self._time_s + self._period_s
        if stamp_s is not None:
            if self._origin_s is None or self._is_new_start(stamp_s - self._origin_s):
                self._origin_s = stamp_s - time_s
            if stamp_s - self._origin_s > self._time_s:
                time_s = stamp_s - self._origin_s
        self._time_s = time_s
        return time_s

    def _is_new_start(self, time_s: float) -> bool:
        """Whether the timestamps have jumped, as they do where two recordings were joined."""
        step_s = time_s - self._time_s
        longest_s = self.MAX_STEP_FORWARD_S + self._period_s
        return step_s < -self.MAX_STEP_BACK_S or (self._may_jump and step_s > longest_s)
