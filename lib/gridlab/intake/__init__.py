"""A download becomes submissions: files, layouts, rosters and attempts."""
