"""Names for the array types that cross module boundaries."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

# The dtypes are left as Any because OpenCV's and NumPy's stubs lose them at almost every call.
Array: TypeAlias = NDArray[Any]
Image: TypeAlias = NDArray[Any]
"""uint8 pixels: (height, width) grey or (height, width, 3) BGR."""
Points: TypeAlias = NDArray[Any]
"""float32 (x, y) pixel coordinates, shape (..., 68, 2), in iBUG order."""
