"""A lab as data: its source, stubs, plans and known answers."""
