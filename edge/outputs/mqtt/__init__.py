"""Events, triggers and health to an MQTT broker, and pausing from it. See docs/events.md."""
