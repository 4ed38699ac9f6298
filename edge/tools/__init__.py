"""What each command does, as code that needs no command line."""
