"""With this, nbgrader's own commands and the formgrader release and grade as gridlab does."""

from pathlib import Path

from gridlab.course.hooks import configure

c = get_config()  # noqa: F821
configure(c)

c.CourseDirectory.course_id = "gridlab"
c.CourseDirectory.root = str(Path(__file__).resolve().parent)

# On a shared server, name a folder that every student can write to instead.
exchange = Path(c.CourseDirectory.root, "exchange")
exchange.mkdir(exist_ok=True)
c.Exchange.root = str(exchange)
