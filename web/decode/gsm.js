// GSM 06.10 full rate (ETSI EN 300 961), as WAV files pack it: two frames in 65 bytes, lowest bit first.
import { clip16 } from "./pcm.js";

const RATIO_BITS = [6, 6, 5, 5, 4, 4, 3, 3];
const RATIO_SHIFT = [0, 0, 2048, -2560, 94, -1792, -341, -1144];
const RATIO_SCALE = [13107, 13107, 13107, 13107, 19223, 17476, 31454, 29708];
const PITCH_GAINS = [3277, 11469, 21299, 32767];

/** The standard's rounded product of two fractions. @param {number} a @param {number} b */
const times = (a, b) => (a * b + 16384) >> 15;

/** @param {number} peak @param {number} code */
function pulse(peak, code) {
  let exponent = peak > 15 ? (peak >> 3) - 1 : 0;
  let mantissa = peak - (exponent << 3);
  for (; mantissa <= 7; exponent--) mantissa = 2 * mantissa + 1;
  const shift = 6 - exponent;
  return (times(2048 * mantissa + 2047, (2 * code - 7) << 12) + (shift ? 1 << (shift - 1) : 0)) >> shift;
}

/** A reflection coefficient from its log-area ratio. @param {number} ratio */
function reflection(ratio) {
  const size = Math.abs(ratio);
  return Math.sign(ratio) * (size < 11059 ? 2 * size : size < 20070 ? size + 11059 : (size >> 2) + 26112);
}

/** Each frame starts by moving from the last frame's filter to its own. @type {[number, (a: number, b: number) => number][]} */
const BLENDS = [
  [13, (a, b) => (a >> 2) + (b >> 2) + (a >> 1)],
  [27, (a, b) => (a >> 1) + (b >> 1)],
  [40, (a, b) => (a >> 2) + (b >> 2) + (b >> 1)],
  [160, (_, b) => b],
];

/** @returns {import("./codecs.js").Decode} */
export function gsm() {
  const excitation = new Int32Array(280); // 120 samples of the past, then the frame
  const lattice = new Int32Array(9);
  let [earlier, lag, last] = [RATIO_BITS.map(() => 0), 40, 0];

  /** @param {(count: number) => number} read @param {Float32Array} samples */
  function frame(read, samples) {
    const ratios = RATIO_BITS.map(
      (bits, i) => 2 * times(RATIO_SCALE[i], ((read(bits) - (1 << (bits - 1))) << 10) - 2 * RATIO_SHIFT[i]),
    );
    for (let start = 120; start < 280; start += 40) {
      const [newLag, gain, grid, peak] = [read(7), read(2), read(2), read(6)];
      if (newLag >= 40 && newLag <= 120) lag = newLag;
      for (let i = start; i < start + 40; i++) excitation[i] = times(PITCH_GAINS[gain], excitation[i - lag]);
      for (let i = start + grid, left = 13; left; i += 3, left--)
        excitation[i] = clip16(excitation[i] + pulse(peak, read(3)));
    }
    let i = 0;
    for (const [end, blend] of BLENDS) {
      const filter = ratios.map((ratio, k) => reflection(blend(earlier[k], ratio)));
      for (; i < end; i++) {
        let value = excitation[120 + i];
        for (let k = 7; k >= 0; k--) {
          value = clip16(value - times(filter[k], lattice[k]));
          lattice[k + 1] = clip16(lattice[k] + times(filter[k], value));
        }
        lattice[0] = value;
        last = clip16(value + times(last, 28180));
        samples[i] = (clip16(2 * last) & ~7) / 32768;
      }
    }
    excitation.copyWithin(0, 160);
    earlier = ratios;
  }

  return (block) => {
    let at = 0;
    const read = (/** @type {number} */ count) => {
      const value = ((block[at >> 3] | (block[(at >> 3) + 1] << 8)) >> (at & 7)) & ((1 << count) - 1);
      at += count;
      return value;
    };
    const samples = new Float32Array(320 * Math.floor(block.length / 65));
    for (let start = 0; start < samples.length; start += 160) frame(read, samples.subarray(start));
    return [samples];
  };
}
