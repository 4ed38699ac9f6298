"""Defaults and limits that both the command line and the library state."""

DEFAULT_MAX_FACES = 32
MOST_FACES = 256
MOST_THREADS = 64
MOST_PIXELS = 1 << 27
LONGEST_SIDE = 32000  # OpenCV warps address pixels with 16 bits
SMALLEST_SIZE, LARGEST_SIZE = 16, 8192
LARGEST_FACE_SIZE = 1024
ASSUMED_FPS = 30.0
"""The frame rate of frames that come without times."""
ENGINES = ("onnx", "litert")
PRECISIONS = ("float", "int8")
