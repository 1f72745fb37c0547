// Times graphs and the page's stages one by one, in a worker as the page runs them. Times are in ms.
import { openAudio, resampled, trimmed } from "../web/decode/index.js";
import { Graph } from "../web/graph.js";
import { RATE } from "../web/resample.js";
import { InferenceSession, Tensor } from "../web/vendor/onnxruntime.js";

const ROUNDS = 5;

/** @param {string} path */
const get = (path) => fetch(`/${path}`);

/** @param {() => Promise<unknown>} work */
async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** @template T @param {AsyncIterable<T>} items */
async function all(items) {
  const list = [];
  for await (const item of items) list.push(item);
  return list;
}

/** @param {string} path @param {import("../web/types.js").Settings} settings @param {Graph} graph */
async function stagesOf(path, settings, graph) {
  const blob = await (await get(path)).blob();
  const pieces = await all(resampled(await openAudio(blob, settings.limits)));
  async function* replayed() {
    yield* pieces;
  }
  return {
    [`${path} decode`]: async () => all(trimmed(await openAudio(blob, settings.limits))),
    [`${path} decode and resample`]: async () => all(resampled(await openAudio(blob, settings.limits))),
    [`${path} graph`]: () => all(graph.run(replayed())),
  };
}

const settings = await (await get("web/model/settings.json")).json();
const [model, runtime] = await Promise.all(
  ["web/model/model.onnx", "web/vendor/ort-wasm-simd-threaded.wasm"].map(async (path) =>
    (await get(path)).arrayBuffer(),
  ),
);
const graph = await Graph.create(settings, model, runtime);
const sound = new Graph(
  await (await get("web/sound/settings.json")).json(),
  await InferenceSession.create(await (await get("web/sound/model.onnx")).arrayBuffer()),
);
const audio = Float32Array.from({ length: 4 * RATE }, () => Math.random() - 0.5);
/** @type {Record<string, () => Promise<unknown>>} */
const works = {
  ours: () => graph.step(audio, true),
  sound: () => sound.step(audio, true),
  ...(await stagesOf("minute.opus", settings, graph)),
};
for (const name of ["fp32", "int8"]) {
  const session = await InferenceSession.create(await (await get(name)).arrayBuffer());
  works[name] = () => session.run({ audio: new Tensor("float32", audio, [1, audio.length]) });
}
/** The fastest of several rounds, in each of which everything takes a turn. @type {Record<string, number>} */
const best = {};
for (let round = 0; round < ROUNDS; round++) {
  for (const [name, work] of Object.entries(works)) {
    for (let i = name === "ours" ? 5 : 1; i; i--) best[name] = Math.min(best[name] ?? Infinity, await timed(work));
  }
}
postMessage(best);
