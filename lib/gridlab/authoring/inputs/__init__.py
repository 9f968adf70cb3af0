"""Generate the inputs of checks that leave out `on=`."""
