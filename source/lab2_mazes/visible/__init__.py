"""The judges and probes that students get with this lab. They hold no solution."""
