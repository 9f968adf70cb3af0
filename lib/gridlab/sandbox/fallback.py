"""The fallback: run a repaired notebook on nbgrader's own executor, with no sandbox."""

import logging
import re
from collections.abc import Sequence

from gridlab.disk import folder_with
from gridlab.errors import Ungradable
from gridlab.lab.model import Lab, Notebook
from gridlab.notes import KernelDied
from gridlab.repair.cells import Piece
from gridlab.sandbox.folder import Files, lay_out, left_in
from gridlab.sandbox.outputs import Output

UNPROTECTED = (
    "student code runs in a Jupyter kernel as you, so it can read and change your files, use the network, "
    "exhaust memory and tamper with its own checks"
)
_CELL_SECONDS = 30


def run_in_kernel(
    lab: Lab, notebook: Notebook, pieces: Sequence[Piece], files: Files
) -> tuple[dict[Piece, list[Output]], Files]:
    """The outputs of each piece that runs, and the folder as the next notebook should find it."""
    import nbformat
    from nbclient.exceptions import DeadKernelError
    from nbgrader.preprocessors import Execute
    from nbgrader.utils import setenv

    running = [piece for piece in pieces if piece.runs]
    cells = [nbformat.v4.new_code_cell(piece.source) for piece in running]
    document = nbformat.v4.new_notebook(cells=cells, metadata=nbformat.from_dict(dict(notebook.metadata)))
    quiet = logging.Logger("kernel", logging.CRITICAL)
    executor = Execute(timeout=max(_CELL_SECONDS, round(lab.cell_seconds)), log=quiet)
    with folder_with({}) as top, setenv(NBGRADER_EXECUTION="autograde"):
        lay_out(folder := top / lab.name, {**files, **lab.hidden})
        try:
            executor.preprocess(document, {"metadata": {"path": str(folder)}})
        except DeadKernelError:
            raise Ungradable(KernelDied()) from None
        hidden = {name.partition("/")[0] for name in lab.hidden}
        left = {name: content for name, content in left_in(top, folder).items() if name.partition("/")[0] not in hidden}
    for output in (output for cell in document.cells for output in cell.outputs if output.output_type == "error"):
        arrow = re.search(r"-+> (\d+)", re.sub(r"\x1b\[[\d;]*m", "", "\n".join(output.traceback)))
        output["line"] = int(arrow[1]) if arrow else 0
    return {piece: cell.outputs for piece, cell in zip(running, document.cells)}, left
