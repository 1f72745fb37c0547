// Uncompressed samples, G.711, and the two kinds of ADPCM that WAV files hold.
import { AudioError, viewOf } from "./bytes.js";

/** @param {number} byte */
function muLaw(byte) {
  const size = (((~byte & 15) << 3) + 132) << ((~byte >> 4) & 7);
  return byte & 128 ? size - 132 : 132 - size;
}

/** @param {number} byte */
function aLaw(byte) {
  const [exponent, step] = [((byte ^ 0x55) >> 4) & 7, (((byte ^ 0x55) & 15) << 4) + 8];
  return (exponent ? (step + 256) << (exponent - 1) : step) * (byte & 128 ? 1 : -1);
}

/** Each type's bytes, and its reader. @type {Record<string, [number, (view: DataView, at: number, little: boolean) => number]>} */
const TYPES = {
  u8: [1, (view, at) => view.getUint8(at) / 128 - 1],
  s8: [1, (view, at) => view.getInt8(at) / 128],
  s16: [2, (view, at, little) => view.getInt16(at, little) / 2 ** 15],
  s24: [
    3,
    (view, at, little) =>
      (view.getInt8(at + (little ? 2 : 0)) * 65536 + view.getUint16(at + (little ? 0 : 1), little)) / 2 ** 23,
  ],
  s32: [4, (view, at, little) => view.getInt32(at, little) / 2 ** 31],
  f32: [4, (view, at, little) => view.getFloat32(at, little)],
  f64: [8, (view, at, little) => view.getFloat64(at, little)],
  mulaw: [1, (view, at) => muLaw(view.getUint8(at)) / 2 ** 15],
  alaw: [1, (view, at) => aLaw(view.getUint8(at)) / 2 ** 15],
};

/** @param {string} codec @param {number} channels @returns {import("./codecs.js").Decode} */
export function pcm(codec, channels) {
  const type = TYPES[codec.replace(/^pcm_|[lb]e$/g, "")];
  if (!type) throw new AudioError("unsupported");
  const [[size, read], little] = [type, codec.endsWith("le")];
  return (packet) =>
    Array.from({ length: channels }, (_, channel) => {
      const [view, samples] = [viewOf(packet), new Float32Array(Math.floor(packet.length / size / channels))];
      for (let i = 0; i < samples.length; i++) samples[i] = read(view, (i * channels + channel) * size, little);
      return samples;
    });
}

/** @param {number} value */
export const clip16 = (value) => Math.max(-32768, Math.min(32767, value));

// biome-ignore format: a table from the IMA's specification
const IMA_STEPS = [
  7, 8, 9, 10, 11, 12, 13, 14, 16, 17, 19, 21, 23, 25, 28, 31, 34, 37, 41, 45, 50, 55, 60, 66, 73, 80, 88, 97, 107, 118,
  130, 143, 157, 173, 190, 209, 230, 253, 279, 307, 337, 371, 408, 449, 494, 544, 598, 658, 724, 796, 876, 963, 1060,
  1166, 1282, 1411, 1552, 1707, 1878, 2066, 2272, 2499, 2749, 3024, 3327, 3660, 4026, 4428, 4871, 5358, 5894, 6484,
  7132, 7845, 8630, 9493, 10442, 11487, 12635, 13899, 15289, 16818, 18500, 20350, 22385, 24623, 27086, 29794, 32767,
];

/** @param {Uint8Array} block @param {number} channels */
export function imaAdpcm(block, channels) {
  return Array.from({ length: channels }, (_, channel) => {
    const samples = new Float32Array(1 + 8 * (Math.floor(block.length / 4 / channels) - 1));
    let [value, index] = [viewOf(block).getInt16(4 * channel, true), block[4 * channel + 2]];
    if (index > 88) throw new AudioError("damaged");
    samples[0] = value / 32768;
    for (let i = 0; i < samples.length - 1; i++) {
      const code = block[4 * (channels * (1 + (i >> 3)) + channel) + ((i >> 1) & 3)] >> (4 * (i & 1));
      const step = IMA_STEPS[index];
      const change = (step >> 3) + (code & 4 ? step : 0) + (code & 2 ? step >> 1 : 0) + (code & 1 ? step >> 2 : 0);
      value = clip16(code & 8 ? value - change : value + change);
      index = Math.max(0, Math.min(88, index + (code & 4 ? 2 * (code & 3) + 2 : -1)));
      samples[i + 1] = value / 32768;
    }
    return samples;
  });
}

const MS_GROWTH = [230, 230, 230, 230, 307, 409, 512, 614, 768];
const MS_FIRST = [256, 512, 0, 192, 240, 460, 392];
const MS_SECOND = [0, -256, 0, 64, 0, -208, -232];

/** @param {Uint8Array} block @param {number} channels */
export function msAdpcm(block, channels) {
  return Array.from({ length: channels }, (_, channel) => {
    const samples = new Float32Array(2 + Math.floor((2 * (block.length - 7 * channels)) / channels));
    const predictor = block[channel];
    if (predictor > 6) throw new AudioError("damaged");
    let [step, last, before] = [1, 3, 5].map((at) => viewOf(block).getInt16(at * channels + 2 * channel, true));
    samples.set([before / 32768, last / 32768]);
    for (let i = 2; i < samples.length; i++) {
      const nibble = (i - 2) * channels + channel;
      const code = (block[7 * channels + (nibble >> 1)] << (nibble & 1 ? 28 : 24)) >> 28;
      const expected = Math.trunc((last * MS_FIRST[predictor] + before * MS_SECOND[predictor]) / 256);
      [before, last] = [last, clip16(expected + code * step)];
      step = Math.max(16, (MS_GROWTH[Math.abs(code)] * step) >> 8);
      samples[i] = last / 32768;
    }
    return samples;
  });
}
