"""Switch on JupyterLab's line numbers, which hints and errors cite. A notebook has no setting for them."""

import os

# An output may press a button for one of JupyterLab's commands. This one toggles, so the script looks first.
_SWITCH = """<button hidden data-commandlinker-command="notebook:toggle-all-cell-line-numbers"></button><script>
(button => setTimeout(() => {
  const notebook = button?.closest(".jp-Notebook");
  if (notebook?.offsetParent && !notebook.querySelector(".cm-lineNumbers")) button.click();
}))(document.currentScript?.previousElementSibling)
</script>"""


def show_line_numbers() -> None:
    if "JPY_SESSION_NAME" in os.environ:  # Only a Jupyter server sets that.
        from IPython.display import display

        display({"text/html": _SWITCH, "text/plain": ""}, raw=True)
