// The containers that mediabunny does not read, or not with a phone's codecs: WAV, AIFF, CAF and bare AMR.
import { AudioError, viewOf } from "./bytes.js";
import { amrFrames, chunksOf } from "./integrity.js";

/** @typedef {import("./bytes.js").Bytes} Bytes */
/** @typedef {import("../types.js").Track} Track */

const PACKET = 1 << 16; // bytes, roughly
const MP3_TAG = 0x55;
const AAC_RATES = [96000, 88200, 64000, 48000, 44100, 32000, 24000, 22050, 16000, 12000, 11025, 8000, 7350];
/** @type {Record<number | string, string>} */
const CODECS = {
  2: "adpcm_ms",
  6: "pcm_alaw",
  7: "pcm_mulaw",
  17: "adpcm_ima_wav",
  49: "gsm_ms",
  alaw: "pcm_alaw",
  ulaw: "pcm_mulaw",
  "aac ": "aac",
  alac: "alac",
  opus: "opus",
};

/** @param {string} type @param {number} bits @param {boolean} littleEndian */
const pcm = (type, bits, littleEndian) => `pcm_${type}${bits}${bits === 8 ? "" : littleEndian ? "le" : "be"}`;

/** Whole blocks, `count` at a time. @param {Bytes} data @param {{at: number, size: number}} chunk @param {number} block */
function* blocks(data, { at, size }, block, count = Math.ceil(PACKET / block)) {
  if (!block) throw new AudioError("damaged");
  for (const end = at + size - (size % block); at < end; at += block * count) {
    yield data.take(at, Math.min(block * count, end - at));
  }
}

/** @param {Bytes} data @param {number} start @returns {Track | Blob} an MP3 inside comes back as a file */
export function wav(data, start) {
  const chunks = chunksOf(data, start, "wav");
  const field = (/** @type {number} */ at, size = 2) => data.number(chunks["fmt "].at + at, size, true);
  const tag = field(0) === 0xfffe ? field(24) : field(0);
  if (tag === MP3_TAG) return data.blob.slice(chunks.data.at, chunks.data.at + chunks.data.size);
  const [channels, rate, block] = [field(2), field(4, 4), field(12)];
  const bits = 8 * Math.ceil(field(14) / 8);
  const codec = tag === 1 || tag === 3 ? pcm(tag === 3 ? "f" : bits === 8 ? "u" : "s", bits, true) : CODECS[tag];
  const isPcm = codec?.startsWith("pcm");
  const frame = isPcm ? (channels * bits) / 8 : block;
  const seconds = chunks.data.size / (isPcm ? frame * rate : field(8, 4) || Infinity);
  return { codec, rate, channels, seconds, packets: blocks(data, chunks.data, frame, isPcm ? undefined : 1) };
}

/** @param {Bytes} data @param {number} start @returns {Track} */
export function aiff(data, start) {
  const { COMM, SSND } = chunksOf(data, start, "aiff");
  const [channels, bits] = [data.number(COMM.at, 2), data.number(COMM.at + 6, 2)];
  const rate = Math.round(data.number(COMM.at + 10, 4) * 2 ** (data.number(COMM.at + 8, 2) - 16414));
  const type = COMM.size > 18 ? data.text(COMM.at + 18, 4) : "NONE";
  const codec = /NONE|twos|sowt|fl32/.test(type) ? pcm(type === "fl32" ? "f" : "s", bits, type === "sowt") : "";
  const packets = blocks(data, { at: SSND.at + 8, size: SSND.size - 8 }, (channels * bits) / 8);
  return { codec, rate, channels, seconds: data.number(COMM.at + 2, 4) / rate, packets };
}

/** @param {Bytes} data @param {number} start @returns {Track} */
export function caf(data, start) {
  const { desc, pakt, kuki, data: sound } = chunksOf(data, start, "caf");
  const rate = viewOf(data.take(desc.at, 8)).getFloat64(0);
  const [flags, bytes, frames, channels, bits] = [12, 16, 20, 24, 28].map((at) => data.number(desc.at + at, 4));
  const type = data.text(desc.at + 8, 4);
  const codec = type === "lpcm" ? pcm(flags & 1 ? "f" : "s", bits, Boolean(flags & 2)) : CODECS[type];
  const samples = { at: sound.at + 4, size: sound.size - 4 };
  if (codec?.startsWith("pcm")) {
    return { codec, rate, channels, seconds: samples.size / bytes / rate, packets: blocks(data, samples, bytes) };
  }
  if (!pakt) throw new AudioError("cut_off");

  function* packets() {
    const table = data.take(pakt.at + 24, pakt.size - 24);
    let i = 0;
    const next = () => {
      let value = 0;
      do value = value * 128 + (table[i] & 127);
      while (table[i++] & 128);
      return value;
    };
    for (let left = data.number(pakt.at, 8), at = samples.at; left > 0; left--) {
      const size = bytes || next();
      if (!frames) next();
      if (!size) throw new AudioError("damaged");
      yield data.take(at, size);
      at += size;
    }
  }

  const cookie = kuki ? data.take(kuki.at, kuki.size) : undefined;
  const aac = (2 << 11) | (AAC_RATES.indexOf(rate) << 7) | (channels << 3); // the low-complexity profile
  const description = {
    aac: Uint8Array.of(aac >> 8, aac & 255),
    alac: cookie?.subarray(cookie.length >= 48 && cookie[4] === 102 ? 24 : 0),
  }[codec];
  const [valid, priming] = [data.number(pakt.at + 8, 8), data.number(pakt.at + 16, 4)];
  const seconds = valid / rate;
  return {
    codec,
    rate,
    channels,
    seconds,
    description,
    skip: priming / rate,
    length: seconds || undefined,
    packets: packets(),
  };
}

/** @param {Bytes} data @param {number} start @param {boolean} wide @returns {Track} */
export function amr(data, start, wide) {
  return {
    codec: wide ? "amr_wb" : "amr_nb",
    rate: wide ? 16000 : 8000,
    channels: 1,
    packets: amrFrames(data, start, wide),
  };
}
