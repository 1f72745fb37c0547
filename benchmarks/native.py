"""The command and the Python API, on all cores."""

import compileall
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import onnxruntime
import psutil
import torch
from torch.utils.flop_counter import FlopCounterMode

from benchmarks.inputs import Job
from benchmarks.watch import peak_megabytes
from earwitness import Detector
from earwitness.audio import RATE, load_channels
from earwitness.batch import CORES, in_order
from earwitness.manifest import files_in
from earwitness.model import HOME, SOUND, Model
from export.graph import trace
from training import weights
from training.augment import Augmenter
from training.batches import Batches
from training.corpus import decoded
from training.fit import fit
from training.network import Member
from training.recipe import Recipe
from training.store import Store

STEPS = 60  # of training


def fastest(work: Callable[[], object], rounds: int) -> float:
    """In seconds."""
    times = []
    for _ in range(rounds):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def _each(work: Callable[[Path], object], paths: list[Path]) -> None:
    for path in paths:
        work(path)


def _process(*words: str | Path, rounds: int = 1) -> tuple[float, float]:
    """Seconds and peak megabytes of `python WORDS`."""
    runs = []
    for _ in range(rounds):
        start = time.perf_counter()
        process = subprocess.Popen([sys.executable, *words], stdout=subprocess.DEVNULL)
        with peak_megabytes([psutil.Process(process.pid)]) as peak:
            if process.wait():
                raise RuntimeError(f"{words} failed")
            runs.append((time.perf_counter() - start, peak[0]))
    return min(runs)


def _graph(detector: Detector) -> tuple[list[str], float]:
    """A row on the bare graph, and the seconds that all cores need for a second of audio."""
    audio = np.random.default_rng(0).standard_normal(4 * RATE, np.float32)
    one = fastest(lambda: detector.graph.step(audio, True), 100)
    every = fastest(lambda: list(in_order(lambda _: detector.graph.step(audio, True), 200)), 3) / 800
    with FlopCounterMode(display=False) as counter:
        weights.load(detector.model.folder).read([audio])
    matrix = torch.ones(1024, 1024)
    product = trace(torch.nn.Linear(1024, 1024, bias=False), (matrix,), input_names=["x"]).SerializeToString()
    session = onnxruntime.InferenceSession(product, detector.graph.session.get_session_options())
    peak = 2 * 1024**3 / fastest(lambda: session.run(None, {"x": matrix.numpy()}), 20)
    speed = counter.get_total_flops() / one
    notes = f"{speed / 1e9:.0f} GFLOP/s, {speed / peak:.0%} of a core's matrix-multiply peak"
    notes += f"; {1 / every:.0f} times real time on {CORES} cores"
    return ["Graph, 4 s, one core", f"{1000 * one:.1f} ms", notes], every


def _training_steps(model: Model, notes: Path, scratch: Path) -> Iterator[list[str]]:
    """On one core, as a run has it: drawing the crops, augmenting them, and learning from them."""
    torch.set_num_threads(1)
    store = Store.cached(scratch / "clips", lambda: islice(decoded([notes]), 64))
    for name, member in Recipe.read(model.folder / weights.RECIPE).members.items():
        short, start = replace(member, steps=STEPS, head_first=0), Member(member)
        batches = Batches([(store, 1)], Augmenter([], []), member)
        seconds = fastest(partial(fit, short, batches, scratch / f"{name}.pt", start), 1)
        yield [f"Training step, {name}, {member.batch} crops", f"{1000 * seconds / STEPS:.0f} ms", "one core"]


def measure(jobs: dict[str, Job]) -> Iterator[list[str]]:
    row, per_second = _graph(Detector(threads=1))
    yield row
    compileall.compile_dir(HOME / "earwitness", quiet=1)  # as installing does
    imports = _process("-c", "import numpy, onnxruntime, av", rounds=10)[0]
    yield ["Importing numpy, onnxruntime and av", f"{1000 * imports:.0f} ms", ""]
    yield ["API, loading the model", f"{1000 * fastest(Detector, 5):.0f} ms", ""]
    detector = Detector()
    for name, job in jobs.items():
        rounds, paths = 10 if job.seconds <= 60 else 1, files_in(job.path) or [job.path]
        seconds, megabytes = _process("-m", "earwitness", "check", "--json", job.path, rounds=rounds)
        pace = f"{per_second * job.seconds / seconds:.0%} of the graph's throughput"
        beside = f"{seconds / imports:.2f} times the imports" if job.seconds <= 60 else pace
        yield [f"Command, {name}", f"{1000 * seconds:,.0f} ms", f"{beside}; {megabytes:.0f} MB"]
        whole, decode = (fastest(partial(_each, work, paths), rounds) for work in (detector.check, load_channels))
        yield [f"API, {name}", f"{1000 * whole:,.0f} ms", f"decoding and resampling alone {1000 * decode:,.0f} ms"]
    with tempfile.TemporaryDirectory() as scratch:
        for title, words in {
            "Command, sound model, 4 s Opus": ("earwitness", "check", "--model", SOUND, jobs["4 s Opus"].path),
            "Command, sound model, 1 h M4A": ("earwitness", "check", "--model", SOUND, jobs["1 h M4A"].path),
            "evaluate, 1,000 notes of 4 s": ("earwitness", "evaluate", jobs["1,000 notes of 4 s"].path),
            "parity, its own 105 clips": ("parity", "--json", Path(scratch, "parity.json")),
        }.items():
            seconds, megabytes = _process("-m", *words)
            yield [title, f"{1000 * seconds:,.0f} ms", f"{megabytes:.0f} MB"]
        yield from _training_steps(detector.model, jobs["1,000 notes of 4 s"].path, Path(scratch))
