"""Facts about this computer: its board, its health and the settings that suit it."""
