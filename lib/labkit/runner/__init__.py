"""What runs beside the student's code, in a kernel, a browser or the sandbox."""
