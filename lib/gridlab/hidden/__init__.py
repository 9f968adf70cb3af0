"""Per lab: the hidden inputs, and the known right and wrong answers."""
