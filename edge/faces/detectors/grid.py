"""What the detector network's output means. Its training and its use share these."""

STRIDE = 8
FIRST_CELL = 2.5
"""The pixel coordinate, on both axes, that cell 0 is centred on."""
MIN_SIDE = 20.0
MAX_SIDE = 62.0
"""The range of tracking boxes, in pixels, that one pass finds. A face fills 0.7 of its box."""
TYPICAL_SIDE = 35.0
# Each cell holds a logit, the centre's offset in strides (x, y), log(side / TYPICAL_SIDE), roll.
CHANNELS = 5
