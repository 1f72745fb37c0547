// The worker that holds the model. It scores one recording at a time, as decode/worker.js sends it.
import { AudioError } from "./decode/bytes.js";
import { Graph } from "./graph.js";

const SCHEMA_VERSION = 1;
const PEAK = 320; // samples for each point of the drawn waveform
const REPORT_EVERY = 150; // ms

/** @type {Graph} */
let graph;
let queue = Promise.resolve();
const cancelled = new Set();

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

/** @param {number} id @param {MessagePort} port */
async function check(id, port) {
  const inbox = new ReadableStream({
    start(stream) {
      port.onmessage = ({ data }) => stream.enqueue(data);
    },
  }).getReader();
  let track = { codec: "", rate: 0, seconds: 0 };

  async function* pieces() {
    for (;;) {
      const { value: message } = await inbox.read();
      if (message.failure || cancelled.has(id)) throw message;
      if (!message.samples) return;
      port.postMessage(true);
      track = message;
      yield message;
    }
  }

  let [answer, reported] = [() => ({}), -Infinity];
  const peaks = [];
  for await (const step of graph.run(pieces())) {
    answer = step.answer;
    peaks.push(peaksOf(step.block));
    if (performance.now() - reported > REPORT_EVERY) {
      postMessage({ id, progress: { ...answer(), seconds: track.seconds, peaks: peaks.splice(0) } });
      reported = performance.now();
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

/** @param {import("./types.js").Job} job @param {MessagePort} [port] */
async function run({ id, load }, port) {
  try {
    if (load) graph = await Graph.create(...load);
    postMessage({ id, value: port && (await check(id, port)) });
  } catch (/** @type {any} */ error) {
    const own = error instanceof AudioError ? { cause: error.cause } : { broken: String(error) };
    postMessage({ id, failure: error.failure ?? own });
  } finally {
    port?.postMessage(false);
    port?.close();
  }
}

self.onmessage = ({ data: job, ports: [port] }) => {
  if (job.cancel) cancelled.add(job.id);
  else queue = queue.then(() => run(job, port));
};
postMessage({ id: 0 });
