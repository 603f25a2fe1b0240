"""The hot folder: files that become commands, chains, locks, pools and routines."""
