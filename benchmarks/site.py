"""How long a first visit to the site takes to show a check, and how much it fetches. Run it on an idle machine."""

import gzip
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from browser.driving import chromium, model_answer  # noqa: E402
from browser.hosting import SiteNotebook, hosted  # noqa: E402

VISITS = 5


def main():
    with tempfile.TemporaryDirectory() as scratch:
        course, site = Path(scratch, "course"), Path(scratch, "site")
        for arguments in (["init", course], ["site", "--course", course, "--output", site]):
            subprocess.run([sys.executable, "-m", "gridlab", *arguments], check=True, stdout=subprocess.DEVNULL)
        with hosted(site) as host:
            seconds = sorted(first_check(host) for _ in range(VISITS))
        print(f"first check: median {statistics.median(seconds):.1f} s, {seconds[0]:.1f} to {seconds[-1]:.1f} s")
        print(f"first visit: {size({Path(path) for path in host.served})}")
        print(f"whole site: {size(site.rglob('*'))}")
        print(f"outside requests: {len(host.outside)}")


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
