"""Board profiles, boot-config fragments and the systemd unit."""
