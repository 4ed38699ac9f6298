"""Personal models, made on the device with the base install."""
