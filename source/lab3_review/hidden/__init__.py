"""Hidden inputs, judges and known mistakes for lab 3."""
