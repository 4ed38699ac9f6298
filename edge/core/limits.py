"""Defaults and limits that both the command line and the library state."""

DEFAULT_MAX_FACES = 32
MAX_FACES = 256
MAX_THREADS = 64
MAX_PIXELS = 1 << 27
MAX_SIDE = 32000  # OpenCV's warps hold a pixel's coordinates in 16 bits.
PICTURE_LIMIT = f"the limit is {MAX_PIXELS // 10**6} megapixels, and {MAX_SIDE} pixels a side"
MAX_CLIP_S = 24 * 3600
MAX_FILE_BYTES = 1 << 30
"""The limit for a file that is read whole: a photo, a table, a network or an unpacked artifact."""
MAX_STUDY_FILES = 1_000_000
"""The limit for the videos and photos in a folder, and for the rows of a label CSV."""
MIN_SIZE = 16
MAX_SIZE = 8192
MAX_FACE_SIZE = 1024
ASSUMED_FPS = 30.0
"""The frame rate of frames that come without times."""
ENGINES = ("onnx", "litert")
PRECISIONS = ("float", "int8")


def is_too_large(height: float, width: float) -> bool:
    return height * width > MAX_PIXELS or max(height, width) > MAX_SIDE
