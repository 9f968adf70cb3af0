"""The waits that a newcomer meets, with cold caches, beside those of another checkout. Run it on an idle machine."""

import argparse
import gzip
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "tests"))

from browser.driving import chromium, model_answer  # noqa: E402
from browser.hosting import SiteNotebook, hosted  # noqa: E402

_EDITS = {
    "release after an edit to the text": ("Row sums", "Sums of rows"),
    "release after an edit to a model answer": ("sum(row)", "sum(row, 0)"),
}


class Checkout:
    """Runs one checkout's gridlab in a scratch folder."""

    def __init__(self, root, scratch):
        self.program, self.folder = root.resolve() / ".venv/bin/gridlab", Path(tempfile.mkdtemp(dir=scratch))
        subprocess.run([self.program.with_name("python"), "-m", "compileall", "-q", root / "lib"])  # As pip does.

    def edit(self, old, new):
        [path] = (self.folder / "course/source/hw").glob("hw.*")
        assert old in (text := path.read_text(encoding="utf-8"))
        path.write_text(text.replace(old, new), encoding="utf-8")

    def run(self, *arguments, cache="course"):
        environment = os.environ | {"JUPYTER_RUNTIME_DIR": str(self.folder / "caches" / cache)}
        done = subprocess.run([self.program, *arguments], cwd=self.folder, env=environment, capture_output=True)
        if done.returncode:
            sys.exit(f"{self.program} {arguments[0]} failed:\n{done.stderr.decode()}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", nargs="?", type=Path, help="a checkout in which `make setup` has run")
    parser.add_argument("--visits", type=int, default=5)
    parser.add_argument("--only", choices=["demo", "release", "site"], help="init always runs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        checkouts = [Checkout(root, scratch) for root in (ROOT, options.other) if root]
        show("init", [[timed(checkout.run, "init", "course")] for checkout in checkouts])
        if options.only in (None, "demo"):
            show("demo", [[timed(checkout.run, "demo", "--output", "demo", cache="demo")] for checkout in checkouts])
        if options.only in (None, "site"):
            visit_sites(checkouts, options.visits)
        if options.only in (None, "release"):
            for checkout in checkouts:
                checkout.run("new", "hw", "--course", "course")
            for title in ("release of a new lab", "release again", *_EDITS):
                for checkout in checkouts if title in _EDITS else ():
                    checkout.edit(*_EDITS[title])
                show(title, [[timed(checkout.run, "release", "hw", "--course", "course")] for checkout in checkouts])


def timed(function, *arguments, **options):
    """Seconds on the clock, and of CPU time in the processes that it starts."""
    started, cpu = time.monotonic(), cpu_of_children()
    function(*arguments, **options)
    return time.monotonic() - started, cpu_of_children() - cpu


def cpu_of_children():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def show(title, runs):
    """`runs` has each checkout's timings. Their medians are shown."""
    parts = []
    for place, unit in enumerate(["s", "s of CPU time"][: len(runs[0][0])]):
        ours, *others = (statistics.median(timing[place] for timing in own) for own in runs)
        parts.append(f"{ours:.1f} {unit}" + "".join(f", beside {other:.1f} ({ours / other:.2f})" for other in others))
    print(f"{title}: {'; '.join(parts)}", flush=True)


def visit_sites(checkouts, visits):
    """The sites take turns, so that a change in the machine's load falls on both."""
    for checkout in checkouts:
        checkout.run("site", "--course", "course", "--output", "site")
    with ExitStack() as stack:
        hosts = [stack.enter_context(hosted(checkout.folder / "site")) for checkout in checkouts]
        show("the site's first check", [*zip(*([(first_check(host),) for host in hosts] for _ in range(visits)))])
    for checkout, host in zip(checkouts, hosts):
        print(f"  {checkout.program}\n    first visit: {size({Path(path) for path in host.served})}")
        print(f"    whole site: {size((checkout.folder / 'site').rglob('*'))}")
        print(f"    outside requests: {len(host.outside)}", flush=True)


def first_check(host):
    """Seconds from the click on the lab's link to a passed check, in a browser that has cached nothing."""
    with chromium() as browser:
        page = host.visitor(browser).new_page()
        page.goto(f"{host.address}/index.html")
        started = time.monotonic()
        page.get_by_role("link", name="Lab 1").click()
        notebook = SiteNotebook(page)
        notebook.put({"numbering": model_answer("lab1_grids", "numbering")})
        for cell in ("setup", "numbering", "numbering_checks"):
            notebook.run(cell)
        notebook.cell("numbering_checks").locator(".jp-OutputArea").get_by_text("pass").first.wait_for()
        return time.monotonic() - started


def size(paths):
    contents = [path.read_bytes() for path in paths if path.is_file()]
    compressed = sum(len(gzip.compress(content, 6)) for content in contents)
    return f"{len(contents)} files, {sum(map(len, contents)) / 1e6:.1f} MB, {compressed / 1e6:.1f} MB with gzip"


if __name__ == "__main__":
    main()
