"""The web page that shows what the camera sees."""
