"""The frame that every explorer shares: controls, a picture that can be clicked, and notes under it."""

import secrets
import threading
from collections.abc import Callable, Sequence
from html import escape
from typing import Any, NamedTuple

import ipywidgets as widgets
from IPython.display import display

from labkit.explore.notes import Footnote
from labkit.notebook.cards import HIDE_LOST_WIDGET, WIDGET_TYPE, show_widget, widget_view
from labkit.notebook.history import history
from labkit.pictures.canvas import BLUE, Picture, to_svg
from labkit.pictures.grid import Grid, GridCell, place
from labkit.runner.dependencies import names_used
from labkit.runner.faults import exception_text
from labkit.runner.perform import answers

_STYLE = f"""<style>
.labkit {{ gap: 4px; padding: 4px 0 }}
.labkit .widget-html, .labkit .widget-html-content {{ margin: 0; line-height: 1.5 !important; min-width: 0 }}
.labkit-controls {{ flex-wrap: wrap; gap: 2px 6px }}
.labkit-controls .widget-button {{ width: auto; padding: 0 14px; border-radius: 4px }}
.labkit-controls .widget-hslider {{ width: 250px }}
.labkit-controls .widget-label {{ width: auto !important }}
.labkit-controls .widget-readout {{ min-width: 36px !important }}
.labkit .widget-play {{ width: 170px }}
.labkit .widget-play button:has(.fa-play)::after {{ content: " Play" }}
.labkit .widget-play button:has(.fa-pause)::after {{ content: " Pause" }}
.labkit .widget-play button:has(.fa-stop)::after {{ content: " Rewind" }}
.labkit-stage {{ position: relative; align-self: flex-start; max-width: 100% }}
.labkit .labkit-cells {{ position: absolute; margin: 0; contain: strict; will-change: transform }}
.labkit-cells > div {{ display: contents }}
.labkit .labkit-cells button.widget-toggle-button {{
  width: auto; height: auto; min-width: 0; min-height: 0; margin: 0; padding: 0; font-size: 0; line-height: 0;
  content-visibility: hidden; background: none !important; box-shadow: none !important; cursor: pointer }}
.labkit .labkit-cells button.widget-toggle-button:is(:hover, :focus-visible) {{
  outline: 2px dashed {BLUE} !important; outline-offset: -2px; background: #7fb8e630 !important }}
.labkit-notes {{ min-height: 4.6em; max-width: 60em; font-size: 14px }}
.labkit-note {{ margin: 3px 0; padding: 2px 8px; border-left: 4px solid #8888; overflow-wrap: anywhere }}
.labkit-good {{ border-color: #0072b2; background: #0072b222 }}
.labkit-bad {{ border-color: #d55e00; background: #d55e0022 }}
.labkit.jupyter-widgets-disconnected > * {{ opacity: .4 }}
.labkit.jupyter-widgets-disconnected::before {{
  content: "The kernel has restarted. Run this cell again to use the explorer.";
  font: bold 14px/1.5 var(--jp-ui-font-family, sans-serif); border: 0; padding: 0; text-align: left; background: none }}
</style>"""

_open: dict[tuple[str, str], "Explorer"] = {}


class View(NamedTuple):
    """What an explorer shows now. The cells of `grid` can be clicked."""

    picture: Picture
    notes: list[Footnote]
    grid: Grid | None = None


class Explorer:
    """Add controls, then `show` a function that draws. It draws again after every use of a control.

    `uses` names the student's functions or programs that the drawing depends on.
    """

    def __init__(self, instructions: str, *uses: str | None) -> None:
        self._uses = [name for name in uses if name]
        self._reached: set[str] | None = None  # The global names that those lead to.
        self._still = f"labkit-still-{secrets.token_hex(4)}"
        self._still_output: Any = None
        self.on_new_code: Callable[[], None] | None = None
        self.controls: dict[str, Any] = {}
        self.closed = False
        self._instructions = instructions
        self._turn = threading.RLock()  # Clicks and long jobs arrive on different threads.
        self._acting = False
        self._image = widgets.HTML()
        self._notes = widgets.HTML().add_class("labkit-notes")
        # One widget with a see-through button over each cell. A widget per cell would take seconds to open.
        self.cells = widgets.ToggleButtons(layout={"display": "none"}).add_class("labkit-cells")

    def slider(self, label: str, value: int, low: int, high: int, then: Callable[[], object] | None = None) -> Any:
        return self.add(label, widgets.IntSlider(value, low, high, description=label), then)

    def add(self, label: str, control: Any, then: Callable[[], object] | None = None) -> Any:
        control.observe(lambda _: self.act(then), "value")
        self.controls[label] = control
        return control

    def button(self, label: str, action: Callable[[], object] | None = None) -> Any:
        self.controls[label] = button = widgets.Button(description=label)
        button.on_click(lambda _: self.act(action))
        return button

    def show(
        self,
        draw: Callable[[], View],
        click: Callable[[GridCell], object] | None = None,
        rerun: bool = True,
        names: Sequence[str] = (),
    ) -> "Explorer":
        """A screen reader calls the cells by `names`, or else by row and column."""
        self._draw, self._click, self._names = draw, click, tuple(names)
        if rerun:
            self.button("Run my code again")
        self.cells.observe(self._clicked, "index")
        hide_still = f"<style>.{self._still}, .jp-OutputArea-child:has(.{self._still}) {{ display: none }}</style>"
        self.widget = widgets.VBox(
            [
                widgets.HTML(_STYLE + hide_still + escape(self._instructions)),
                widgets.HBox(list(self.controls.values())).add_class("labkit-controls"),
                widgets.Box([self._image, self.cells]).add_class("labkit-stage"),
                self._notes,
            ]
        ).add_class("labkit")
        self.view = View(Picture("Nothing to show yet."), [])
        self.act()
        # Running a cell again replaces its explorer, whose widgets the kernel would otherwise keep for ever.
        key = (self._instructions, history.cell_id())
        if key in _open:
            _open[key].close()
        _open[key] = self
        return self

    def act(self, action: Callable[[], object] | None = None) -> None:
        """Do something and draw the result. Controls that change meanwhile set off nothing further."""
        with self._turn:
            if self._acting or self.closed:
                return
            self._acting = True
            try:
                if action:
                    action()
                self._paint(self._draw())
            except Exception as error:
                self._paint(
                    self.view._replace(notes=[Footnote("This could not be drawn.", "bad", exception_text(error))])
                )
            finally:
                self._acting = False

    def follow(self, changed: set[str]) -> None:
        """Draw again if a cell has changed any of the code behind the drawing."""
        if self._reached is None:
            self._reached = {*self._uses, *(used for name in self._uses for used in names_used(name, answers()))}
        if changed & self._reached:
            self._reached = None
            self.act(self.on_new_code)
            if self._still_output:
                still, metadata = self._repr_mimebundle_()
                del still[WIDGET_TYPE]
                self._still_output.update(still, raw=True, metadata=metadata)

    def close(self) -> None:
        with self._turn:
            self.closed = True
            waiting = [self.widget]
            while waiting:
                widget = waiting.pop()
                waiting += getattr(widget, "children", ())
                waiting += [getattr(widget, part) for part in ("layout", "style") if hasattr(widget, part)]
                widget.close()

    def _clicked(self, change: Any) -> None:
        with self._turn:
            click, grid = self._click, self.view.grid
            if change.new is not None and click and grid and not self._acting:
                self.cells.index = None  # So that the same cell can be clicked again.
                self.act(lambda: click(divmod(change.new, grid.columns)))

    def _paint(self, view: View) -> None:
        self.view = view
        self._image.value = to_svg(view.picture)
        notes = "".join(note.html() for note in view.notes).encode(errors="replace").decode()
        self._notes.value = f'<div role="status">{notes}</div>'
        if grid := view.grid:
            labels = self._names or tuple(place((i, j)) for i in range(grid.rows) for j in range(grid.columns))
            if labels != self.cells.tooltips:
                # The browser rebuilds every button on every click unless their texts are 0, 1, 2 and so on. So those
                # are hidden, the tooltips name the cells, and a change of icon asks for a rebuild when one is due.
                with self.cells.hold_sync():
                    self.cells.tooltips, self.cells.icons = labels, [f"none-{grid.rows}-{grid.columns}"]
                    self.cells.options = [str(number) for number in range(len(labels))]
                    self.cells.index = None
            left, top, width, height = view.picture.frame()
            layout = self.cells.layout
            with layout.hold_sync():  # In percentages, since a narrow window shrinks the picture.
                layout.display = "grid"
                layout.grid_template_columns = f"repeat({grid.columns}, 1fr)"
                layout.left, layout.width = f"{(grid.x - left) / width:.2%}", f"{(grid.right - grid.x) / width:.2%}"
                layout.top, layout.height = f"{(grid.y - top) / height:.2%}", f"{(grid.bottom - grid.y) / height:.2%}"

    def __repr__(self) -> str:
        return "\n".join([self.view.picture.alt, *map(str, self.view.notes)]).encode(errors="replace").decode()

    def _repr_mimebundle_(self, **_: object) -> tuple[dict[str, Any], dict[str, Any]]:
        """The widget, and a still picture for pages where widgets cannot run."""
        data, metadata = self.view.picture._repr_mimebundle_()
        caption = "<div><i>This is a still picture. Run the cell to use the explorer.</i></div>"
        still = f'<div class="labkit-still {self._still}">{caption}{data["text/html"]}{self._notes.value}</div>'
        view = widget_view(self.widget)
        return {**data, WIDGET_TYPE: view, "text/html": HIDE_LOST_WIDGET + still, "text/plain": repr(self)}, metadata

    def _ipython_display_(self) -> None:
        """Two outputs. A live widget hides the still picture, which so takes its place in a reopened notebook."""
        still, metadata = self._repr_mimebundle_()
        del still[WIDGET_TYPE]
        show_widget(self.widget)
        self._still_output = display(still, raw=True, metadata=metadata, display_id=True)


def _follow_cells(changed: set[str]) -> None:
    for explorer in list(_open.values()):
        explorer.follow(changed)


history.listeners.append(_follow_cells)
