"""Hidden inputs and known mistakes for the lab on matrices and mazes."""
