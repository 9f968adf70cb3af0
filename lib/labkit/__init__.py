"""What students get: checks, pictures and explorers."""
