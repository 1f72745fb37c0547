// Apple Lossless, which only Safari decodes by itself: Rice codes, an adaptive predictor, and mid-side stereo.
import { AudioError, viewOf } from "./bytes.js";

const [PAIR, END] = [1, 7]; // kinds of element
const LONGEST = 1 << 16; // samples in a packet

class Bits {
  at = 0;

  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.bytes = bytes;
  }

  /** @param {number} count @returns {number} */
  read(count) {
    if (count > 24) return this.read(count - 16) * 65536 + this.read(16);
    const [bytes, i] = [this.bytes, this.at >> 3];
    if (i > bytes.length) throw new AudioError("damaged");
    const word = ((bytes[i] << 24) | (bytes[i + 1] << 16) | (bytes[i + 2] << 8) | bytes[i + 3]) << (this.at & 7);
    this.at += count;
    return count && word >>> (32 - count);
  }

  /** @param {number} k @param {number} escapeBits */
  rice(k, escapeBits) {
    let ones = 0;
    while (ones < 9 && this.read(1)) ones++;
    if (ones === 9) return this.read(escapeBits);
    if (k === 1) return ones;
    const rest = this.read(k);
    if (rest < 2) this.at--;
    return (ones << k) - ones + Math.max(rest - 1, 0);
  }
}

/** @param {number} value @param {number} bits */
const signed = (value, bits) => (value << (32 - bits)) >> (32 - bits);
/** @param {number} value */
const log2 = (value) => 31 - Math.clz32(value | 1);

/** @param {Bits} bits @param {Int32Array} out @param {number} depth @param {number} rate @param {number} history @param {number} limit */
function readErrors(bits, out, depth, rate, history, limit) {
  for (let i = 0, afterZeros = 0; i < out.length; i++) {
    const code = bits.rice(Math.min(log2((history >> 9) + 3), limit), depth) + afterZeros;
    out[i] = (code >>> 1) ^ -(code & 1);
    history = code > 0xffff ? 0xffff : history + code * rate - ((history * rate) >> 9);
    afterZeros = 0;
    if (history < 128 && i + 1 < out.length) {
      const zeros = bits.rice(Math.min(7 - log2(history) + ((history + 16) >> 6), limit), 16);
      i += zeros;
      afterZeros = Number(zeros <= 0xffff);
      history = 0;
    }
  }
}

/** Turns errors into samples, in place. @param {Int32Array} x @param {number} depth @param {Int16Array} weights @param {number} shift */
function predict(x, depth, weights, shift) {
  const order = weights.length;
  const start = order === 31 ? x.length : Math.min(order + 1, x.length);
  for (let i = 1; i < start; i++) x[i] = signed(x[i - 1] + x[i], depth);
  for (let i = start; order && i < x.length; i++) {
    const base = x[i - order - 1];
    let [error, sum] = [x[i], 0];
    for (let k = 0; k < order; k++) sum += Math.imul(x[i - 1 - k] - base, weights[k]);
    x[i] = signed(((sum + (1 << (shift - 1))) >> shift) + base + error, depth);
    const direction = Math.sign(error);
    for (let k = order - 1; k >= 0 && error * direction > 0; k--) {
      const gap = base - x[i - 1 - k];
      const sign = Math.sign(gap) * direction;
      weights[k] -= sign;
      error -= ((gap * sign) >> shift) * (order - k);
    }
  }
}

/** @param {Uint8Array} cookie @returns {import("./codecs.js").Decode} */
export function alac(cookie) {
  const [usual, [sampleBits, rate, history, limit]] = [viewOf(cookie).getUint32(0), cookie.subarray(5)];

  /** @param {Bits} bits @param {number} count */
  function element(bits, count) {
    bits.read(16);
    const [sized, lowBits, raw] = [bits.read(1), 8 * bits.read(2), bits.read(1)];
    const length = sized ? bits.read(32) : usual;
    if (length > LONGEST) throw new AudioError("damaged");
    const interleaved = (/** @type {number} */ depth) => {
      const channels = Array.from({ length: count }, () => new Int32Array(length));
      for (let i = 0; depth && i < length; i++) for (const channel of channels) channel[i] = bits.read(depth);
      return channels;
    };
    if (raw) return interleaved(sampleBits).map((channel) => channel.map((value) => signed(value, sampleBits)));

    const [mixShift, mixWeight, depth] = [bits.read(8), bits.read(8), sampleBits - lowBits + count - 1];
    const filters = Array.from({ length: count }, () => {
      const [twice, shift, speed] = [bits.read(4), bits.read(4), bits.read(3)];
      return { twice, shift, speed, weights: Int16Array.from({ length: bits.read(5) }, () => bits.read(16)) };
    });
    const low = interleaved(lowBits);
    const channels = filters.map(({ twice, shift, speed, weights }) => {
      const samples = new Int32Array(length);
      readErrors(bits, samples, depth, (speed * rate) >> 2, history, limit);
      if (twice) predict(samples, depth, new Int16Array(31), 0);
      predict(samples, depth, weights, shift);
      return samples;
    });
    for (let i = 0; count === 2 && mixWeight && i < length; i++) {
      const side = channels[1][i];
      channels[1][i] = channels[0][i] - ((side * mixWeight) >> mixShift);
      channels[0][i] = channels[1][i] + side;
    }
    return lowBits ? channels.map((channel, c) => channel.map((value, i) => (value << lowBits) | low[c][i])) : channels;
  }

  return (packet) => {
    const bits = new Bits(packet);
    const channels = [];
    for (let kind = bits.read(3); kind !== END; kind = bits.read(3)) {
      if (channels.length >= cookie[9]) throw new AudioError("damaged");
      channels.push(...element(bits, kind === PAIR ? 2 : 1));
    }
    const scale = 2 ** (1 - sampleBits);
    return channels.map((channel) => new Float32Array(channel).map((value) => value * scale));
  };
}
