// Tells what a file is from its content, and whether it is whole. The twin of earwitness/containers.py.
import { AudioError } from "./bytes.js";

/** @typedef {import("./bytes.js").Bytes} Bytes */
/** @typedef {Record<string, {at: number, size: number}>} Chunks */
/** @typedef {{granule?: number, padding?: number}} Ending Ogg's last sample, and WebM's seconds of padding */
/** @typedef {{kind: string, start: number} & Ending} Identity */

const STREAMED = 0x7fff0000; // a WAV written to a pipe claims at least this many bytes
const MP3_KILOBITS = [
  [0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160, 0],
  [0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 0],
];
const AMR_NB_BYTES = [13, 14, 16, 18, 20, 21, 27, 32, 6, 1, 1, 1, 1, 1, 1, 1];
const AMR_WB_BYTES = [18, 24, 33, 37, 41, 47, 51, 59, 61, 6, 1, 1, 1, 1, 1, 1];
const OGG_CRC = Int32Array.from({ length: 256 }, (_, byte) => {
  let crc = byte << 24;
  for (let bit = 0; bit < 8; bit++) crc = (crc << 1) ^ (crc < 0 ? 0x04c11db7 : 0);
  return crc;
});
const [SEGMENT, CLUSTER, BLOCK_GROUP, DISCARD_PADDING] = [0x18538067, 0x1f43b675, 0xa0, 0x75a2];
const CHUNKED = {
  wav: { first: 12, width: 4, littleEndian: true, last: "data", align: 2 },
  aiff: { first: 12, width: 4, littleEndian: false, last: "SSND", align: 2 },
  caf: { first: 8, width: 8, littleEndian: false, last: "data", align: 1 },
};

/** Where each chunk's content lies. @param {Bytes} data @param {number} start @param {keyof typeof CHUNKED} kind */
export function chunksOf(data, start, kind) {
  const { first, width, littleEndian, last, align } = CHUNKED[kind];
  /** @type {Chunks} */
  const chunks = Object.create(null);
  for (let at = start + first; !chunks[last] || at + 4 + width <= data.size; ) {
    const name = data.text(at, 4);
    let size = data.number(at + 4, width, littleEndian);
    at += 4 + width;
    if (name === last && !chunks[last]) {
      if (size >= STREAMED || size === 0) size = Math.min(size || Infinity, data.size - at);
      data.need(at + size);
    }
    chunks[name] ??= { at, size };
    at += size + (size % align);
  }
  return chunks;
}

/** The boxes of an MP4 between two places. @param {Bytes} data @param {number} at @param {number} end */
export function* boxesOf(data, at, end) {
  while (at + 8 <= end) {
    const name = data.text(at + 4, 4);
    const header = data.number(at, 4) === 1 ? 16 : 8;
    const size = header === 16 ? data.number(at + 8, 8) : data.number(at, 4);
    if (size < 8 || (!/ftyp|moov|moof|mdat/.test(name) && at + size > data.size)) return;
    yield { name, at: at + header, end: data.need(at + size) };
    at += size;
  }
}

/** @param {Bytes} data @param {number} at @returns {Ending} */
function pages(data, at) {
  const numbers = new Map();
  let ended = false;
  let granule;
  while (at < data.size && !(ended && data.text(at, 4) !== "OggS")) {
    const count = data.take(at, 27)[26];
    if (data.text(at, 4) !== "OggS") throw new AudioError("damaged");
    const [stream, number, stated] = [14, 18, 22].map((offset) => data.number(at + offset, 4, true));
    const page = data.take(at, 27 + count + data.take(at + 27, count).reduce((sum, size) => sum + size, 0));
    let crc = 0;
    for (let i = 0; i < page.length; i++) crc = (crc << 8) ^ OGG_CRC[(crc >>> 24) ^ (i >= 22 && i < 26 ? 0 : page[i])];
    const skipped = numbers.get(stream) > 1 && number > numbers.get(stream) + 1;
    if (skipped || crc >>> 0 !== stated) throw new AudioError("damaged");
    if (ended && page[5] & 2) throw new AudioError("unsupported"); // mediabunny would read the first of a chain alone
    numbers.set(stream, number);
    ended = Boolean(page[5] & 4);
    granule = ended && numbers.size === 1 ? data.number(at + 6, 8, true) : undefined;
    at += page.length;
  }
  return { granule };
}

/** WebM. Recorders leave the size of outer elements unknown. @param {Bytes} data @param {number} at @returns {Ending} */
function elements(data, at) {
  const widthAt = (/** @type {number} */ place) => Math.clz32(data.take(place, 1)[0]) - 23;
  let [end, padding] = [data.size, 0];
  while (at < end && data.peek(at, 1)[0]) {
    const id = data.number(at, widthAt(at));
    at += widthAt(at);
    const width = widthAt(at);
    const [first, ...rest] = data.take(at, width);
    const mask = 255 >> width;
    const unknown = (first & mask) === mask && rest.every((byte) => byte === 255);
    const size = unknown ? 0 : rest.reduce((sum, byte) => sum * 256 + byte, first & mask);
    at += width;
    data.need(at + size);
    if (id === SEGMENT && size) end = at + size;
    if (id === DISCARD_PADDING && size <= 8) padding = data.number(at, size) / 1e9;
    if (![SEGMENT, CLUSTER, BLOCK_GROUP].includes(id)) at += size;
  }
  return { padding };
}

/** Of an ADTS or MP3 frame; 0 for anything else. @param {Uint8Array} header */
function frameSize([a = 0, b = 0, c = 0, d = 0, e = 0, f = 0]) {
  if (a === 255 && (b & 0xf6) === 0xf0) return ((d & 3) << 11) | (e << 3) | (f >> 5);
  const [version, rate] = [(b >> 3) & 3, (c >> 2) & 3];
  if (a !== 255 || (b & 0xe6) !== 0xe2 || version === 1 || rate === 3) return 0;
  const hertz = [44100, 48000, 32000][rate] >> [2, 0, 1, 0][version];
  const kilobits = MP3_KILOBITS[Number(version === 3)][c >> 4];
  return kilobits && Math.floor(((version === 3 ? 144000 : 72000) * kilobits) / hertz) + ((c >> 1) & 1);
}

/** Where the counts of an MP3's first frame start, or 0. @param {Bytes} data @param {number} at */
export function xingAt(data, at) {
  const found = data.text(at, 64).search(/Xing|Info/);
  return found >= 0 && (data.number(at + found + 4, 4) | 12) === 15 ? at + found + 8 : 0;
}

/** @param {Bytes} data @param {number} at */
function frames(data, at) {
  if (xingAt(data, at)) data.need(data.number(xingAt(data, at) + 4, 4));
  for (let size = frameSize(data.peek(at, 6)); size; size = frameSize(data.peek(at, 6))) at = data.need(at + size);
  if (/^(ID3|TAG|APETAGEX)/.test(data.text(at, 8))) return;
  const rest = data.peek(at, 65536);
  for (let i = rest.indexOf(255); i >= 0; i = rest.indexOf(255, i + 1)) {
    const size = frameSize(rest.subarray(i, i + 6));
    if (size && rest[i + size] === 255 && rest[i + size + 1] === rest[i + 1]) throw new AudioError("damaged");
  }
}

/** @param {Bytes} data @param {number} at @param {boolean} wide */
export function* amrFrames(data, at, wide) {
  const sizes = wide ? AMR_WB_BYTES : AMR_NB_BYTES;
  for (at += wide ? 9 : 6; at < data.size; ) {
    const frame = data.take(at, sizes[(data.take(at, 1)[0] >> 3) & 15]);
    yield frame;
    at += frame.length;
  }
}

/** @param {Iterable<unknown>} walk */
function exhaust(walk) {
  for (const _ of walk);
}

/** @type {[string, RegExp, (data: Bytes, at: number) => Ending | undefined | void][]} */
const KINDS = [
  ["wav", /^(RIFF|RF64)....WAVE/s, (data, at) => void chunksOf(data, at, "wav")],
  ["aiff", /^FORM....AIF/s, (data, at) => void chunksOf(data, at, "aiff")],
  ["caf", /^caff/, (data, at) => void chunksOf(data, at, "caf")],
  ["mp4", /^....(ftyp|moov|mdat|wide)/s, (data, at) => exhaust(boxesOf(data, at, data.size))],
  ["ogg", /^OggS/, pages],
  ["webm", /^.\x45\xdf\xa3/s, elements],
  ["amr_nb", /^#!AMR\n/, (data, at) => exhaust(amrFrames(data, at, false))],
  ["amr_wb", /^#!AMR-WB\n/, (data, at) => exhaust(amrFrames(data, at, true))],
  ["frames", /^\xff[\xe2\xe3\xf0-\xf3\xf8-\xfb]/, frames],
  ["flac", /^fLaC/, () => {}],
];

/** The kind of container, and where it starts. Throws for a file that is not whole. @param {Bytes} data @returns {Identity} */
export function identify(data) {
  if (!data.size) throw new AudioError("empty");
  let start = 0;
  while (data.text(start, 3) === "ID3") {
    start = data.need(start + 10 + data.peek(start + 6, 4).reduce((sum, byte) => sum * 128 + (byte & 127), 0));
  }
  for (const [kind, magic, check] of KINDS) {
    if (magic.test(data.text(start, 12))) return { kind, start, ...check(data, start) };
  }
  return { kind: start ? "frames" : "unknown", start };
}
