"""Classifiers, feature selection and calibration that need no PyTorch."""
