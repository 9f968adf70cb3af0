"""One module to an LMS, with all that concerns it, and the class lists and dates that they export."""
