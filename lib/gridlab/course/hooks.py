"""The public address of `configure`, which courses' nbgrader_config.py files import. No part of gridlab does."""

from gridlab.nbgrader_plugin import configure

__all__ = ["configure"]
