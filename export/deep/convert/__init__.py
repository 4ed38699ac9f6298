"""From PyTorch networks to ONNX and TFLite files."""
