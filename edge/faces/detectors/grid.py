"""What the detector network's input and output mean; shared by its training and its use."""

import numpy as np

LOG_STEP = np.log(263 / 8) / 255
LOG_LEVELS = np.rint(np.log1p(np.arange(256) / 8) / LOG_STEP).astype(np.uint8)
"""It reads log intensity, as bytes: a table costs a tenth of what the engines' logarithm does."""

STRIDE = 8
FIRST_CELL = 2.5
"""The pixel coordinate, on both axes, that cell 0 is centred on."""
MIN_SIDE = 20.0
MAX_SIDE = 62.0
"""The tracking squares, in pixels, that one pass finds. A face is about 0.7 of its square."""
TYPICAL_SIDE = 35.0
# Each cell holds a logit, the centre's offset in strides (x, y), log(side / TYPICAL_SIDE), roll.
CHANNELS = 5
