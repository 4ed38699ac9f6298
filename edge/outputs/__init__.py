"""Where results go: the terminal, files and the network."""
