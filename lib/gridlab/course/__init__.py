"""Everything that touches the course folder."""
