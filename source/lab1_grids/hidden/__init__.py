"""Lab 1: a module of inputs and a catalogue of known answers for each task."""
