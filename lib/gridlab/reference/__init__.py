"""The reference library: one small module per subject. Students never get it."""
