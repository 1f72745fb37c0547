"""The page with a model in it: as a folder for any static host, or served on loopback."""

import gzip
import hashlib
import json
import mimetypes
from collections.abc import Callable
from functools import cache, partial
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit

from earwitness.errors import InputError
from earwitness.manifest import files_in
from earwitness.model import CARD, GRAPH, HOME, SETTINGS, SOUND, Model

HOST = "127.0.0.1"
SERVICE_WORKER = "service-worker.js"
# Python's own table depends on the system, and browsers refuse a module or WebAssembly of another type.
TYPES = {".js": "text/javascript", ".mjs": "text/javascript", ".wasm": "application/wasm", ".md": "text/plain"}


def site_files(model: Model) -> dict[str, bytes]:
    """Every file of the site, by its relative URL."""
    web = HOME / "web"
    files = {path.relative_to(web).as_posix(): path.read_bytes() for path in files_in(web) if path.suffix != ".ts"}
    # A page for voices offers the sound model too, and downloads it only on request.
    models = {"model": model} | ({} if model.settings["subject"] == SOUND else {SOUND: Model.find(SOUND)})
    for place, own in models.items():
        files[f"{place}/{GRAPH}"] = own.graph()
        present = (name for name in (SETTINGS, CARD) if (own.folder / name).exists())
        files |= {f"{place}/{name}": (own.folder / name).read_bytes() for name in present}
    # With the hashes in it, the service worker changes whenever any file does, and knows its release's files.
    hashes = {name: hashlib.sha256(data).hexdigest() for name, data in files.items() if name != SERVICE_WORKER}
    files[SERVICE_WORKER] = f"self.RELEASE = {json.dumps(hashes)};\n".encode() + files[SERVICE_WORKER]
    return files


def write_site(model: Model, folder: Path) -> None:
    """Into a new folder, over an earlier site, or beside files of other names."""
    files = site_files(model)
    marker = folder / SERVICE_WORKER
    if not (marker.is_file() and marker.read_bytes().startswith(b"self.RELEASE")):
        for name in files:
            if (folder / name).exists():
                raise InputError(
                    f"{folder / name}: already there, and not part of an Earwitness site; choose another folder"
                )
    for name in sorted(files, key=lambda name: name != SERVICE_WORKER):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(files[name])


def make_server(files: dict[str, bytes], port: int = 0, compress: bool = False) -> ThreadingHTTPServer:
    """A server of `files` and nothing else. `compress` sends gzip, as static hosts do."""
    pack: Callable[[bytes], bytes] = cache(partial(gzip.compress, compresslevel=6)) if compress else bytes

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self) -> bytes:
            name = unquote(urlsplit(self.path).path).removeprefix("/")
            name += "index.html" * (not name or name.endswith("/"))
            if name not in files:
                self.send_error(HTTPStatus.NOT_FOUND)
                return b""
            body = pack(files[name])
            self.send_response(HTTPStatus.OK)
            self.send_header(
                "Content-Type",
                TYPES.get(Path(name).suffix) or mimetypes.guess_type(name)[0] or "application/octet-stream",
            )
            self.send_header("Content-Length", str(len(body)))
            self.send_header("Cache-Control", "no-cache")
            if compress:
                self.send_header("Content-Encoding", "gzip")
            self.end_headers()
            return body

        def do_GET(self) -> None:
            try:
                self.wfile.write(self.do_HEAD())
            except ConnectionError:  # the tab was closed
                self.close_connection = True

        def log_message(self, format: str, *args: object) -> None:
            pass

    return ThreadingHTTPServer((HOST, port), Handler)
