"""Start a lab, audit its checks, and release it."""
