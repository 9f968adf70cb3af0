"""A plain web host for a built site, a browser that can reach nothing else, and a notebook open in it."""

import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from browser import driving


class Host(ThreadingHTTPServer):
    """Also the browser's proxy, in which role it refuses every request. `outside` lists those that pages made."""

    request_queue_size = 128

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), partial(_Handler, directory=folder))
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.served, self.outside = [], []

    def visitor(self, browser):
        """A browser profile that has never been here."""
        proxy = {"server": self.address, "bypass": "127.0.0.1"}
        context = browser.new_context(proxy=proxy, viewport={"width": 1200, "height": 1000})
        context.on("request", self._note)
        return context

    def _note(self, request):
        if request.url.startswith("http") and not request.url.startswith(f"{self.address}/"):
            self.outside.append(request.url)

    def handle_error(self, *_):
        """A page that is closed hangs up in mid-answer."""


class _Handler(SimpleHTTPRequestHandler):
    def do_CONNECT(self):
        self.send_error(403)

    def do_GET(self):
        if not self.path.startswith("/"):
            return self.do_CONNECT()
        self.server.served.append(self.translate_path(self.path))
        return super().do_GET()

    def log_message(self, *_):
        pass


@contextmanager
def hosted(folder):
    with Host(folder) as host:
        threading.Thread(target=host.serve_forever, daemon=True).start()
        try:
            yield host
        finally:
            host.shutdown()


class SiteNotebook(driving.Notebook):
    """The notebook that a page of the site is opening."""

    def __init__(self, page):
        self.page = page
        page.set_default_timeout(driving.PATIENCE * 1000)
        self.wait()

    def wait(self):
        self.page.locator(".gridlab-bar").wait_for()
        self.page.wait_for_function(f"{self._PANEL}.sessionContext.session?.kernel")

    def reload(self):
        self.page.reload()
        self.wait()

    def source(self, cell_id):
        return next(cell["source"] for cell in self.cells() if cell["id"] == cell_id)

    def put(self, sources):
        """Fill in cells by id, quicker than typing."""
        self.page.evaluate(
            f"""sources => [...{self._PANEL}.content.model.cells].filter(cell => cell.id in sources)
                .forEach(cell => cell.sharedModel.setSource(sources[cell.id]))""",
            sources,
        )

    def download(self, folder):
        with self.page.expect_download() as event:
            self.page.get_by_role("button", name="Download", exact=True).click()
        path = folder / event.value.suggested_filename
        event.value.save_as(path)
        return path

    def upload(self, path):
        with self.page.expect_file_chooser() as event:
            self.page.get_by_role("button", name="Upload", exact=True).click()
        event.value.set_files(path)
