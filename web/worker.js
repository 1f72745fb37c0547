// Holds the audio and the model. Jobs come from detector.js and are done one at a time.
import { AudioError } from "./decode/bytes.js";
import { NeedsPage } from "./decode/codecs.js";
import { openAudio, RATE, resampled, trimmed } from "./decode/index.js";
import { Graph } from "./graph.js";
import { interleaved, waveFile } from "./wave.js";

/** @typedef {import("./types.js").Job} Job */
/** @typedef {import("./types.js").Track} Track */

const SCHEMA_VERSION = 1;
const PEAK = RATE / 50; // samples for each point of the drawn waveform
const REPORT_EVERY = 150; // ms

/** @type {Graph} */
let graph;
let queue = Promise.resolve();
const cancelled = new Set();

/** Lets messages in, and stops if one of them cancels the job. @param {number} id */
async function breathe(id) {
  const { port1, port2 } = new MessageChannel();
  await new Promise((resolve) => {
    port1.onmessage = resolve;
    port2.postMessage(0);
  });
  port1.close();
  if (cancelled.has(id)) throw new Error("cancelled");
}

/** @param {Float32Array[]} block */
function peaksOf(block) {
  const peaks = new Float32Array(Math.ceil(block[0].length / PEAK));
  for (const channel of block) {
    for (let i = 0; i < channel.length; i += 2) {
      const point = (i / PEAK) | 0;
      peaks[point] = Math.max(peaks[point], Math.abs(channel[i]));
    }
  }
  return peaks;
}

/** @param {Job} job @param {Track} track */
async function check({ id }, track) {
  let [answer, reported] = [() => ({}), -Infinity];
  const peaks = [];
  for await (const step of graph.run(resampled(track))) {
    answer = step.answer;
    peaks.push(peaksOf(step.block));
    if (performance.now() - reported > REPORT_EVERY) {
      postMessage({ id, progress: { ...step.answer(), seconds: track.seconds, peaks: peaks.splice(0) } });
      reported = performance.now();
      await breathe(id);
    }
  }
  postMessage({ id, progress: { ...answer(), peaks } });
  const { name: model, sha256: model_sha256 } = graph.settings;
  return {
    ...answer(),
    codec: track.codec,
    sample_rate: track.rate,
    model,
    model_sha256,
    schema_version: SCHEMA_VERSION,
  };
}

/** @param {Job} job @param {Track} track */
async function wave({ native }, track) {
  const parts = [];
  const waiting = [];
  let [rate, channels] = [RATE, 1];
  for await (const piece of native ? trimmed(track) : resampled(track)) {
    [rate, channels] = [piece.rate, piece.samples.length];
    if (waiting.push(interleaved(piece.samples)) > 1000) parts.push(new Blob(waiting.splice(0)));
  }
  return waveFile([...parts, ...waiting], rate, channels);
}

/** @param {Job} job */
async function run(job) {
  if (job.load) {
    graph = await Graph.create(...job.load);
    return;
  }
  await breathe(job.id);
  const track = job.decoded ? { ...job.decoded, packets: [] } : await openAudio(job.file, graph.settings.limits);
  return job.wave ? wave(job, track) : check(job, track);
}

/** What detector.js is told of an error. @param {any} error */
function failure(error) {
  if (error instanceof NeedsPage) return { needsPage: error.track };
  if (error instanceof AudioError) return { cause: error.cause };
  if (/NotReadable|NotFound/.test(error?.name)) return { cause: "unreadable" };
  // Browsers word a failed import differently, and give it no type of its own.
  if (!graph || /import/i.test(error?.message)) return { broken: String(error) };
  return { cause: "damaged" };
}

self.onmessage = (/** @type {MessageEvent<Job>} */ { data: job }) => {
  if (job.cancel) {
    cancelled.add(job.id);
    return;
  }
  queue = queue.then(() =>
    run(job).then(
      (value) => postMessage({ id: job.id, value }),
      (error) => postMessage({ id: job.id, ...failure(error) }),
    ),
  );
};
postMessage({ id: 0 });
