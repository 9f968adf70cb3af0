"""How well a lab's checks tell right from wrong."""
