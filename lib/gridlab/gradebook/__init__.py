"""Results, people's marks and penalties become totals."""
