// The waveform, coloured by evidence, over a band whose thickness says the same without colour.
import { bandOf } from "./words.js";

const BAR = 3; // CSS pixels from one bar to the next
const THICKNESS = { human: 2, uncertain: 6, ai: 12 }; // CSS pixels, as in the key

/**
 * @typedef {object} Picture
 * @property {Float32Array[]} peaks
 * @property {number} heard the seconds that `peaks` covers
 * @property {number} seconds the seconds that the canvas spans
 * @property {import("../types.js").Segment[]} segments
 * @property {number} [place] of the player
 * @property {number[]} [selection]
 */

/** @param {Float32Array[]} peaks @param {number} count */
function barsOf(peaks, count) {
  const bars = new Float32Array(count);
  const total = peaks.reduce((sum, part) => sum + part.length, 0);
  let point = 0;
  for (const part of peaks) {
    for (const peak of part) {
      const first = Math.floor((point++ * count) / total);
      for (let bar = first; bar < (point * count) / total; bar++) bars[bar] = Math.max(bars[bar], peak);
    }
  }
  return bars;
}

/** @param {HTMLCanvasElement} canvas @param {Picture} picture @param {import("../types.js").Settings} settings */
export function draw(canvas, { peaks, heard, seconds, segments, place, selection }, settings) {
  const { clientWidth: width, clientHeight: height } = canvas;
  const context = canvas.getContext("2d");
  if (!context || !width || !seconds) return;
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  context.scale(devicePixelRatio, devicePixelRatio);
  const style = getComputedStyle(canvas);
  const x = (/** @type {number} */ time) => (time / seconds) * width;
  const paint = (/** @type {string} */ colour, /** @type {[number, number, number, number]} */ ...box) => {
    context.fillStyle = style.getPropertyValue(`--${colour}`);
    context.fillRect(...box);
  };

  if (selection) paint("line", x(selection[0]), 0, x(selection[1] - selection[0]), height);
  const bars = barsOf(peaks, Math.ceil(x(heard) / BAR));
  const evidence = new Float32Array(bars.length).fill(-Infinity);
  for (const { start, end, llr } of segments) {
    const band = bandOf(llr, settings);
    paint(band, x(start), height - THICKNESS[band], Math.max(1, x(end - start) + 0.5), THICKNESS[band]);
    for (let bar = Math.floor(x(start) / BAR); bar < x(end) / BAR; bar++) evidence[bar] = Math.max(evidence[bar], llr);
  }
  const [room, loudest] = [height - THICKNESS.ai - 4, Math.max(...bars) || 1];
  bars.forEach((peak, bar) => {
    const tall = Math.max(1, room * (peak / loudest) ** 0.7);
    paint(
      evidence[bar] > -Infinity ? bandOf(evidence[bar], settings) : "soft",
      bar * BAR,
      (room - tall) / 2,
      BAR - 1,
      tall,
    );
  });
  if (place) paint("ink", Math.min(x(place), width - 2), 0, 2, height);
}
