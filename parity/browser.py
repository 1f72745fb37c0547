"""The real page in headless Chromium."""

import base64
import io
import os
import shutil
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import soundfile
from playwright.sync_api import Browser, Page, sync_playwright

from earwitness.audio import Wave
from earwitness.site import HOST, make_server

FLAGS = ("--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update")
PATIENCE = 300_000  # ms for one batch of files
BATCH = 50  # files


@contextmanager
def served(files: dict[str, bytes], compress: bool = False) -> Iterator[str]:
    """The address at which `files` are served. Later changes to the dictionary are served too."""
    with make_server(files, compress=compress) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"http://{HOST}:{server.server_port}/"
        finally:
            server.shutdown()


@contextmanager
def chromium(*flags: str) -> Iterator[Browser]:
    """The browser that EARWITNESS_CHROMIUM names, or else the one on PATH, or else Playwright's own."""
    on_path = (shutil.which(name) for name in ("chromium", "chromium-browser", "google-chrome"))
    program = os.environ.get("EARWITNESS_CHROMIUM") or next(filter(None, on_path), None)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=[*FLAGS, *flags])


def results_on(page: Page, count: int) -> list[dict[str, Any]]:
    """Waits until the page has `count` results."""
    failed = page.locator("#retry:visible")
    page.locator("[data-verdict]").nth(count - 1).or_(failed).first.wait_for(timeout=PATIENCE)
    if failed.count():
        raise RuntimeError("the page could not start its detector")
    results: list[dict[str, Any]] = page.locator("[data-verdict]").evaluate_all("cards => cards.map(c => c.result)")
    return results


def check_in_page(page: Page, paths: Sequence[Path]) -> list[dict[str, Any]]:
    """Chooses the files as a visitor would, and returns their results in order."""
    results = []
    for first in range(0, len(paths), BATCH):
        if page.locator("#clear:visible").count():
            page.click("#clear")
        page.set_input_files("input[type=file]", paths[first : first + BATCH])
        results += results_on(page, len(paths[first : first + BATCH]))
    return results


def decode_in_page(page: Page, path: Path, native: bool) -> Wave:
    """The page's samples for a file, [channels, samples], before or after resampling."""
    script = """async ([bytes, native]) => {
      globalThis.probe ??= await (await import("./detector.js")).Detector.load();
      const wave = await probe.decode(new Blob([Uint8Array.fromBase64(bytes)]), native);
      return new Uint8Array(await wave.arrayBuffer()).toBase64();
    }"""
    wave = base64.b64decode(page.evaluate(script, [base64.b64encode(path.read_bytes()).decode(), native]))
    samples: Wave = soundfile.read(io.BytesIO(wave), dtype="float32", always_2d=True)[0].T
    return samples
