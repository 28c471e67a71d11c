"""A loopback server for COSMOBELT_DATA_MIRROR."""

import contextlib
import io
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import yaml

from program import ROOT

DATA_SETS = yaml.safe_load((ROOT / "src/data/data_sets.yaml").read_text())


def read_release(data_directory, url):
    """What upstream serves at `url`, made from the released files; None if they are not at hand."""
    for data_set in DATA_SETS.values():
        files = {name: data_directory / data_set["folder"] / name for name in data_set["files"]}
        if not all(file.exists() for file in files.values()):
            continue
        if url == data_set["url"]:
            content = io.BytesIO()
            with zipfile.ZipFile(content, "w") as archive:
                for name, file in files.items():
                    archive.writestr(f"release/{name}", file.read_bytes())
            return content.getvalue()
        if (name := url.removeprefix(data_set.get("files_url", ""))) in files:
            return files[name].read_bytes()
    return None


@contextlib.contextmanager
def serve_mirror(data_directory, tls_context=None):
    """Yields the server, with its `url` and the `requested_urls` of upstream."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            url = "https:/" + unquote(self.path)
            server.requested_urls.append(url)
            body = read_release(data_directory, url)
            self.send_response(404 if body is None else 200)
            self.send_header("Content-Length", str(len(body or b"")))
            self.end_headers()
            self.wfile.write(body or b"")

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls_context:
            server.socket = tls_context.wrap_socket(server.socket, server_side=True)
        server.url = f"{'https' if tls_context else 'http'}://127.0.0.1:{server.server_port}"
        server.requested_urls = []
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            yield server
        finally:
            server.shutdown()
