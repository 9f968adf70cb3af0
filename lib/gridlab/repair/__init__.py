"""A submitted file becomes the lab's cells."""
