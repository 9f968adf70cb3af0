"""Files become attempts. download.py reads a folder or zip into uploads, and uploads.py takes those in."""
