"""The notebook as it stands. A kernel remembers all that was ever run, but only what the cells hold now is marked."""
