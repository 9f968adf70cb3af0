"""Switch on JupyterLab's line numbers, which hints and errors cite. A notebook has no setting for them."""

import os
from typing import Any

from labkit.source import definitions

# An output may press a button for one of JupyterLab's commands. This one toggles, so the script looks first.
_SWITCH = """<button hidden data-commandlinker-command="notebook:toggle-all-cell-line-numbers"></button><script>
(button => setTimeout(() => {
  const notebook = button?.closest(".jp-Notebook");
  if (notebook?.offsetParent && !notebook.querySelector(".cm-lineNumbers")) button.click();
}))(document.currentScript?.previousElementSibling)
</script>"""


def show_line_numbers(shell: Any) -> None:
    _count_leading_empty_lines(shell)
    if "JPY_SESSION_NAME" in os.environ:  # Only a Jupyter server sets that.
        from IPython.display import display

        display({"text/html": _SWITCH, "text/plain": ""}, raw=True)


def _count_leading_empty_lines(shell: Any) -> None:
    """IPython drops them, after which its numbers are not those beside the cell. Only a magic needs that."""
    from IPython.core.inputtransformer2 import leading_empty_lines

    def unless_above_a_definition(lines: list[str]) -> list[str]:
        rest: list[str] = leading_empty_lines(lines)
        is_plain = bool(rest) and rest[0][0] not in "% \t" and definitions("".join(rest))
        return lines if is_plain else rest

    steps = shell.input_transformer_manager.cleanup_transforms
    steps[:] = [unless_above_a_definition if step is leading_empty_lines else step for step in steps]
