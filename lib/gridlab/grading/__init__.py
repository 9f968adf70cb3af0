"""One submission in, one result out: repair, sandbox, judge."""
