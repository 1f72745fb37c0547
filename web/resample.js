// The design of FFmpeg's default resampler, which Python uses: a Kaiser-windowed sinc, with both ends mirrored.

export const RATE = 16000; // Hz, as the graph takes it
const TAPS = 32; // at the lower of the two rates
const CUTOFF = 0.97; // of the new Nyquist frequency
const BETA = 9;
const MOST_PHASES = 1024; // odd rates interpolate between this many

/** @param {number} x */
function bessel(x) {
  let sum = 1;
  for (let k = 1, term = 1; k < 30; k++) {
    term *= (x / (2 * k)) ** 2;
    sum += term;
  }
  return sum;
}

/** @type {(a: number, b: number) => number} */
const gcd = (a, b) => (b ? gcd(b, a % b) : a);

/** @type {Map<string, {taps: number, phases: number, bank: Float32Array}>} */
const designs = new Map();

/** @param {number} from @param {number} to */
function design(from, to) {
  const band = Math.min((to * CUTOFF) / from, 1);
  const taps = 2 * Math.ceil(Math.ceil(TAPS / band) / 2);
  const phases = Math.min(to / gcd(from, to), MOST_PHASES);
  const weights = Float64Array.from({ length: (phases + 1) * taps }, (_, i) => {
    const distance = (i % taps) - (taps / 2 - 1) - Math.floor(i / taps) / phases;
    const angle = Math.PI * distance * band;
    return (
      (angle ? Math.sin(angle) / angle : 1) * bessel(BETA * Math.sqrt(Math.max(1 - ((2 * distance) / taps) ** 2, 0)))
    );
  });
  const gain = weights.subarray(0, taps).reduce((sum, weight) => sum + weight);
  return { taps, phases, bank: Float32Array.from(weights, (weight) => weight / gain) };
}

/** @param {Float32Array} samples @param {number} start @param {Float32Array} bank @param {number} first @param {number} taps */
function dot(samples, start, bank, first, taps) {
  let even = 0;
  let odd = 0;
  for (let k = 0; k < taps; k += 2) {
    even += samples[start + k] * bank[first + k];
    odd += samples[start + k + 1] * bank[first + k + 1];
  }
  return even + odd;
}

/** @param {Float32Array[]} parts */
function joined(parts) {
  const whole = new Float32Array(parts.reduce((sum, part) => sum + part.length, 0));
  let at = 0;
  for (const part of parts) {
    whole.set(part, at);
    at += part.length;
  }
  return whole;
}

/** Pieces end to end, channel by channel. @param {Float32Array[][]} pieces */
export const joinedChannels = (pieces) => pieces[0].map((_, channel) => joined(pieces.map((piece) => piece[channel])));

/** Resamples one channel, fed in pieces of any size. */
export class Resampler {
  #held = new Float32Array(0);
  #place = 0; // of the next output's first tap in #held, times `to`
  #started = false;

  /** @param {number} from @param {number} to */
  constructor(from, to) {
    this.from = from;
    this.to = to;
    this.design = designs.get(`${from} ${to}`) ?? design(from, to);
    designs.set(`${from} ${to}`, this.design);
  }

  /** @param {Float32Array} samples */
  push(samples) {
    const { from, to } = this;
    if (from === to) return samples;
    const { taps, phases, bank } = this.design;
    let held = joined([this.#held, samples]);
    if (!this.#started && held.length > taps) {
      held = joined([held.slice(1, taps / 2).reverse(), held]);
      this.#started = true;
    }
    const count = this.#started ? Math.ceil(((held.length - taps + 1) * to - this.#place) / from) : 0;
    const out = new Float32Array(Math.max(count, 0));
    let place = this.#place;
    for (let i = 0; i < out.length; i++, place += from) {
      const start = Math.floor(place / to) | 0;
      const phase = ((place - start * to) * phases) / to;
      const below = phase | 0;
      const value = dot(held, start, bank, below * taps, taps);
      out[i] =
        phase > below ? value + (phase - below) * (dot(held, start, bank, (below + 1) * taps, taps) - value) : value;
    }
    this.#held = held.slice(Math.floor(place / to));
    this.#place = place % to;
    return out;
  }

  flush() {
    const mirrored = (Math.min(this.#held.length, this.design.taps) + 1) >> 1;
    return this.push(this.#held.slice(this.#held.length - mirrored).reverse());
  }
}
