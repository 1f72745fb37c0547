"""The page in Chromium, on one thread."""

import gzip
import time
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import Browser, Page

from benchmarks.inputs import Job
from benchmarks.watch import children, peak_megabytes, slowed
from earwitness.manifest import files_in
from earwitness.model import Model
from earwitness.site import site_files
from parity.browser import chromium, results_on, served

RENDERER = "--type=renderer"
SLOW_LINE = {"offline": False, "latency": 150, "downloadThroughput": 200_000, "uploadThroughput": 90_000}  # ms, B/s
# Resolves with the ms from the choice of files to the first timeline and to the last verdict, and the longest stall.
STOPWATCH = """count => { globalThis.timing = new Promise((resolve, reject) => {
  setTimeout(() => reject(new Error("no verdict")), 200_000);
  let start, first, tick, stall = 0;
  const cards = document.querySelector("#cards");
  addEventListener("change", () => { tick = start = performance.now(); }, {capture: true, once: true});
  const pulse = setInterval(() => {
    if (start) [stall, tick] = [Math.max(stall, performance.now() - tick), performance.now()];
  }, 20);
  const watcher = new MutationObserver(changes => {
    if (changes.some(change => change.attributeName === "height")) first ??= performance.now() - start;
    if (!cards.children[count - 1]?.dataset.verdict) return;
    resolve({whole: performance.now() - start, first, stall});
    clearInterval(pulse);
    watcher.disconnect();
  });
  watcher.observe(cards, {subtree: true, attributeFilter: ["data-verdict", "height"]});
}); }"""

# The mean ms of drawing a timeline of that many seconds, up to when its pixels can be read.
DRAWING = """async seconds => {
  const [{draw}, settings] = [await import("./ui/timeline.js"), await (await fetch("model/settings.json")).json()];
  const canvas = document.querySelector("main").appendChild(document.createElement("canvas"));
  const peaks = [Float32Array.from({length: 50 * seconds}, Math.random)];
  const segments = Array.from({length: seconds / 2}, (_, i) => ({start: 2 * i, end: 2 * i + 2, llr: i % 9 - 4}));
  const start = performance.now();
  for (let i = 0; i < 20; i++) {
    draw(canvas, {peaks, heard: seconds, seconds, segments}, settings);
    canvas.getContext("2d").getImageData(0, 0, 1, 1);
  }
  return (performance.now() - start) / 20;
}"""


def _bare(browser: Browser, site: dict[str, bytes], baselines: dict[str, Path], minute: Path) -> dict[str, float]:
    files = {f"web/{name}": data for name, data in site.items()} | {"index.html": b""}
    others = {"benchmarks/bare.js": Path(__file__).with_name("bare.js"), "minute.opus": minute, **baselines}
    with (
        served(files | {name: path.read_bytes() for name, path in others.items()}) as address,
        browser.new_page() as page,
    ):
        page.goto(address)
        times: dict[str, float] = page.evaluate("""new Promise((resolve, reject) => Object.assign(
          new Worker("benchmarks/bare.js", {type: "module"}), {onmessage: e => resolve(e.data), onerror: reject}))""")
    return times


def _timed(page: Page, job: Job) -> dict[str, float]:
    paths = files_in(job.path) or [job.path]
    page.evaluate(STOPWATCH, len(paths))
    page.set_input_files("#file", paths)
    timing: dict[str, float] = page.evaluate("timing")
    if any(result.get("llr") is None for result in results_on(page, len(paths))):
        raise RuntimeError(f"{job.path}: not scored in the page")
    page.click("#clear")
    return timing


def _first_visit(browser: Browser, address: str, site: dict[str, bytes], note: Path, slow: bool) -> tuple[float, float]:
    """Seconds to the first verdict, and the megabytes that were asked for until then, as gzip sends them."""
    with browser.new_context(service_workers="block") as context:  # it starts after the first verdict
        asked: set[str] = set()
        context.on("request", lambda request: asked.add(request.url.removeprefix(address) or "index.html"))
        page = context.new_page()
        if slow:
            session = context.new_cdp_session(page)
            session.send("Network.enable")
            session.send("Network.emulateNetworkConditions", SLOW_LINE)
        with slowed(children(RENDERER) if slow else [], 4):
            start = time.perf_counter()
            page.goto(address)
            page.set_input_files("#file", note)
            results_on(page, 1)
            seconds = time.perf_counter() - start
    return seconds, sum(len(gzip.compress(site[name], 6)) for name in asked & set(site)) / 1e6


def measure(jobs: dict[str, Job], baselines: dict[str, Path]) -> Iterator[list[str]]:
    site = site_files(Model.find())
    with chromium() as browser, served(site, compress=True) as address:
        bare = _bare(browser, site, baselines, jobs["60 s Opus"].path)
        yield ["Graph, 4 s", f"{bare['ours']:.1f} ms", f"{len(site['model/model.onnx']) / 1e6:.1f} MB"]
        pace = f"{len(site['sound/model.onnx']) / 1e6:.1f} MB; {4000 / bare['sound']:.0f} times real time"
        yield ["Graph of the sound model, 4 s", f"{bare['sound']:.1f} ms", pace]
        for name, path in baselines.items():
            ratio = f"{bare[name] / bare['ours']:.1f} times ours; {path.stat().st_size / 1e6:.0f} MB"
            yield [f"VoiceGuard's design, {name}, 4 s", f"{bare[name]:.0f} ms", ratio]
        decode, both, graph = (bare[f"minute.opus {stage}"] for stage in ("decode", "decode and resample", "graph"))
        yield [
            "Stages of 60 s Opus",
            f"{both + graph:.0f} ms",
            f"decode {decode:.0f}, resample {both - decode:.0f}, graph {graph:.0f}",
        ]

        for name, job in jobs.items():
            with browser.new_page() as page:
                page.goto(address)
                page.locator("#status:empty").wait_for(state="attached")
                cold = _timed(page, job if job.seconds <= 60 else jobs["4 s Opus"])
                page.get_by_text("Ready to use offline").wait_for()
                with peak_megabytes(children(RENDERER)) as peak:
                    warm = min(
                        (_timed(page, job) for _ in range(5 if job.seconds <= 60 else 1)), key=lambda t: t["whole"]
                    )
                drawing = page.evaluate(DRAWING, job.seconds)
            notes = [f"first time {cold['whole']:.0f} ms"] * (job.seconds <= 60)
            if job.seconds == 60:
                notes += [f"{warm['whole'] / graph:.2f} times the graph", f"timeline from {warm['first']:.0f} ms"]
            notes += [f"one drawing {drawing:.1f} ms"] * job.path.is_file()
            notes += [f"longest stall {warm['stall']:.0f} ms", f"tab {peak[1]:.0f} MB, {peak[0]:.0f} with shared"]
            yield [f"Drop to verdict, {name}", f"{warm['whole']:,.0f} ms", "; ".join(notes)]

        _first_visit(browser, address, site, jobs["4 s Opus"].path, False)  # the server compresses each file once
        for title, slow in (("on loopback", False), ("1.6 Mb/s, CPU slowed 4 times", True)):
            seconds, megabytes = _first_visit(browser, address, site, jobs["4 s Opus"].path, slow)
            yield [f"First visit to verdict, {title}", f"{seconds:.1f} s", f"{megabytes:.1f} MB transferred"]
