"""Running networks, on onnxruntime or on LiteRT."""
