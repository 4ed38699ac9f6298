"""Defaults and limits that both the command line and the library state."""

DEFAULT_MAX_FACES = 32
MOST_FACES = 256
MOST_THREADS = 64
MOST_PIXELS = 1 << 27
LONGEST_SIDE = 32000  # OpenCV warps address pixels with 16 bits
PICTURE_LIMIT = f"the limit is {MOST_PIXELS // 10**6} megapixels, and {LONGEST_SIDE} pixels a side"
LONGEST_CLIP_S = 24 * 3600
LARGEST_FILE_BYTES = 1 << 30
"""Of a file that is read whole: a photo, a table, a network, or an unpacked artifact."""
SMALLEST_SIZE, LARGEST_SIZE = 16, 8192
LARGEST_FACE_SIZE = 1024
ASSUMED_FPS = 30.0
"""The frame rate of frames that come without times."""
ENGINES = ("onnx", "litert")
PRECISIONS = ("float", "int8")


def is_too_large(height: float, width: float) -> bool:
    return height * width > MOST_PIXELS or max(height, width) > LONGEST_SIDE
