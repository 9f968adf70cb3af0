"""The names by which the desk reaches two renderers."""

from gridlab.render.markdown import unsafe_markdown as from_markdown
from gridlab.render.outputs import framed

__all__ = ["framed", "from_markdown"]
