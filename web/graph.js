// Feeds a recording to the graph. Every rule of scoring is inside the graph; earwitness/graph.py is this file's twin.
import { AudioError } from "./decode/bytes.js";
import { joinedChannels, RATE } from "./resample.js";
import { env, InferenceSession, Tensor } from "./vendor/onnxruntime.js";

/** @typedef {Record<string, import("onnxruntime-web").Tensor>} Outputs */
/** @typedef {import("./types.js").Settings} Settings */

const floats = (/** @type {ArrayLike<number>} */ values) => new Tensor("float32", new Float32Array(values));
const first = (/** @type {Outputs} */ outputs, /** @type {string} */ name) => Number(outputs[name].data[0]);
const secondsFed = (/** @type {Outputs} */ outputs) => Number(outputs.next_places.data.at(-1)) / RATE;
const rounded = (/** @type {number} */ value, /** @type {number} */ digits) => Number(value.toFixed(digits));

/** @type {Outputs} */
const START = { next_held: floats([]), next_places: new Tensor("int64", new BigInt64Array()), next_rows: floats([]) };

/** Blocks of `full` samples, and whether each is the last. @param {AsyncIterable<{samples: Float32Array[]}>} pieces @param {number} full */
async function* blocks(pieces, full) {
  let size = full / 2; // the first is shorter, so that the timeline starts sooner
  /** @type {Float32Array[][]} */
  let waiting = [];
  let count = 0;
  for await (const { samples } of pieces) {
    waiting.push(samples);
    count += samples[0].length;
    if (count <= size) continue;
    let rest = joinedChannels(waiting);
    for (; count > size; count -= size, size = full) {
      yield { block: rest.map((channel) => channel.subarray(0, size)), last: false };
      rest = rest.map((channel) => channel.subarray(size));
    }
    waiting = [rest];
  }
  yield { block: joinedChannels(waiting), last: true };
}

/** Whether two channels hold the same sound. @param {Float32Array} one @param {Float32Array} other @param {number} likeness */
function alike(one, other, likeness) {
  let [energy, otherEnergy, shared] = [0, 0, 0];
  for (let i = 0; i < one.length; i++) {
    energy += one[i] ** 2;
    otherEnergy += other[i] ** 2;
    shared += one[i] * other[i];
  }
  return energy > 0 === otherEnergy > 0 && shared ** 2 >= likeness * energy * otherEnergy;
}

export class Graph {
  /** @param {Settings} settings @param {ArrayBuffer} graph @param {ArrayBuffer} runtime */
  static async create(settings, graph, runtime) {
    env.wasm.numThreads = 1;
    env.wasm.wasmBinary = runtime;
    const session = await InferenceSession.create(new Uint8Array(graph));
    env.wasm.wasmBinary = undefined; // compiled by now
    return new Graph(settings, session);
  }

  /** @param {Settings} settings @param {import("onnxruntime-web").InferenceSession} session */
  constructor(settings, session) {
    this.settings = settings;
    this.session = session;
    this.constants = Object.fromEntries(
      Object.entries(settings.constants).map(([name, value]) => [name, floats([value])]),
    );
  }

  /** @param {Float32Array} block @param {boolean} last @returns {Promise<Outputs>} */
  step(block, last, before = START) {
    const state = { held: before.next_held, places: before.next_places, rows: before.next_rows };
    return this.session.run({ audio: floats(block), last: floats([Number(last)]), ...state, ...this.constants });
  }

  /** After each block, that block and the answer so far. @param {AsyncIterable<{samples: Float32Array[]}>} pieces */
  async *run(pieces) {
    const { block: size, likeness, limits } = this.settings;
    /** A channel gets its own entry once it differs from the first. @type {Record<number, Outputs>} */
    const tracks = { 0: START };
    for await (const { block, last } of blocks(pieces, size)) {
      for (let channel = 1; channel < block.length; channel++) {
        if (!tracks[channel] && !alike(block[0], block[channel], likeness)) tracks[channel] = tracks[0];
      }
      const channels = Object.keys(tracks).map(Number);
      for (const channel of channels) tracks[channel] = await this.step(block[channel], last, tracks[channel]);
      if (secondsFed(tracks[0]) > limits.seconds) throw new AudioError("too_long");
      const rank = (/** @type {number} */ c) => (first(tracks[c], "verdict") ? first(tracks[c], "llr") : -Infinity);
      const worst = channels.reduce((a, b) => (rank(b) > rank(a) ? b : a));
      yield { block, answer: () => this.#answer(tracks[worst], channels.length > 1 ? worst + 1 : null) };
    }
  }

  /** @param {Outputs} outputs @param {number | null} channel */
  #answer(outputs, channel) {
    const verdict = first(outputs, "verdict");
    const number = (/** @type {string} */ name, /** @type {number} */ digits) =>
      verdict ? rounded(first(outputs, name), digits) : null;
    const rows = /** @type {Float32Array} */ (outputs.segments.data);
    return {
      verdict: Object.keys(this.settings.verdicts)[verdict],
      llr: number("llr", 6),
      probability: number("probability", 6),
      reasons: Object.keys(this.settings.reasons).filter((_, i) => outputs.reasons.data[i]),
      duration: rounded(secondsFed(outputs), 3),
      speech_duration: number("speech_duration", 3) ?? 0,
      segments: Array.from({ length: rows.length / 3 }, (_, i) => ({
        start: rounded(rows[3 * i], 3),
        end: rounded(rows[3 * i + 1], 3),
        llr: rounded(rows[3 * i + 2], 6),
      })),
      channel: verdict ? channel : null,
      bandwidth: number("bandwidth", 0),
      evidence: number("evidence", 6),
    };
  }
}
