"""Where student code runs: a confined fork of a warm process, watched from outside."""
