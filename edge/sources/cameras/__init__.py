"""USB, Raspberry Pi and Jetson cameras."""
