"""What comes from and goes back to a learning management system: downloads, rosters and grade sheets."""
