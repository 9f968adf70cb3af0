"""Hidden inputs and known answers for the lab on matrices and mazes."""
