// The worker that decodes, so that the graph never waits for it. It sends each recording down a port to ../worker.js.
import { joinedChannels } from "../resample.js";
import { interleaved, waveFile } from "../wave.js";
import { AudioError } from "./bytes.js";
import { NeedsPage } from "./codecs.js";
import { openAudio, resampled, trimmed } from "./index.js";

/** @typedef {import("../types.js").Job} Job */
/** @typedef {import("../types.js").Track} Track */
/** @typedef {import("./codecs.js").Piece} Piece */

const PIECE = 1 << 15; // samples in a message, at least
const AHEAD = 8; // messages that the graph has not yet taken, at most

/** Fewer, longer pieces. @param {AsyncIterable<Piece>} pieces */
async function* gathered(pieces) {
  /** @type {Piece[]} */
  let waiting = [];
  let count = 0;
  const gather = () => ({
    rate: waiting[0].rate,
    samples: joinedChannels(waiting.map((piece) => piece.samples)),
  });
  for await (const piece of pieces) {
    waiting.push(piece);
    count += piece.samples[0].length;
    if (count < PIECE) continue;
    yield gather();
    [waiting, count] = [[], 0];
  }
  if (waiting.length) yield gather();
}

/** The other end answers each piece with true, or with false to stop. @param {Track} track @param {MessagePort} port */
async function send(track, port) {
  let [room, wanted, wake] = [AHEAD, true, () => {}];
  port.onmessage = ({ data }) => {
    [room, wanted] = [room + 1, data];
    wake();
  };
  const { codec, rate, seconds } = track;
  for await (const { samples } of gathered(resampled(track))) {
    port.postMessage({ samples, codec, rate, seconds });
    if (!--room) await new Promise((resolve) => (wake = () => resolve(0)));
    if (!wanted) return;
  }
}

/** @param {Track} track @param {boolean} [native] */
async function wave(track, native) {
  const parts = [];
  let [rate, channels] = [0, 0];
  for await (const piece of gathered(native ? trimmed(track) : resampled(track))) {
    [rate, channels] = [piece.rate, piece.samples.length];
    parts.push(new Blob([interleaved(piece.samples)]));
  }
  return waveFile(parts, rate, channels);
}

/** What detector.js is told of an error. @param {any} error */
function failure(error) {
  if (error instanceof NeedsPage) return { needsPage: error.track };
  if (error instanceof AudioError) return { cause: error.cause };
  if (/NotReadable|NotFound/.test(error?.name)) return { cause: "unreadable" };
  // Browsers word a failed import differently, and give it no type of its own.
  return /import/i.test(error?.message) ? { broken: String(error) } : { cause: "damaged" };
}

self.onmessage = async (/** @type {MessageEvent<Job>} */ { data: job, ports: [port] }) => {
  const receiver = port ?? self;
  try {
    const track = job.decoded ? { ...job.decoded, packets: [] } : await openAudio(job.file, job.limits);
    receiver.postMessage({ id: job.id, value: await (port ? send(track, port) : wave(track, job.native)) });
  } catch (error) {
    receiver.postMessage({ id: job.id, failure: failure(error) });
  }
};
postMessage({ id: -1 });
