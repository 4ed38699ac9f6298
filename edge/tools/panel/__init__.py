"""Changing a run while it goes on, from the page or over MQTT. See docs/preview.md."""
