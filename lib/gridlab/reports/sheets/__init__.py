"""Grade sheets."""
