// Encoders add samples at both ends. FFmpeg's rules for removing them are followed here, since a score depends on
// where the windows fall.
import { viewOf } from "./bytes.js";
import { boxesOf, xingAt } from "./integrity.js";

/** @typedef {import("./bytes.js").Bytes} Bytes */
/** @typedef {Pick<import("../types.js").Track, "skip" | "length" | "padding">} Edges */

const OPUS_RATE = 48000;

/** The boxes that a path of names leads to. @param {Bytes} data @param {string} path */
function boxesAt(data, path, within = { at: 0, end: data.size }) {
  const inside = (/** @type {string} */ name) => (/** @type {typeof within} */ outer) =>
    [...boxesOf(data, outer.at, outer.end)].filter((box) => box.name === name);
  return path.split("/").reduce((boxes, name) => boxes.flatMap(inside(name)), [within]);
}

/** One character for each byte. @param {Bytes} data @param {{at: number, end: number}} box */
const textOf = (data, { at, end }) => new TextDecoder("latin1").decode(data.take(at, end - at));

/** ALAC's settings, which mediabunny does not hand out. @param {Bytes} data */
export function alacCookie(data) {
  const entries = boxesAt(data, "moov/trak/mdia/minf/stbl/stsd");
  const cookies = entries.map((box) => ({ at: box.at, found: textOf(data, box).indexOf("\0\0\0$alac") }));
  const cookie = cookies.find(({ found }) => found >= 0);
  return cookie && data.take(cookie.at + cookie.found + 12, 24);
}

/** A field of a box whose version 1 has it elsewhere. @param {Bytes} data @param {{at: number}} box @param {number} narrow @param {number} wide */
const fieldOf = (data, { at }, narrow, wide) => data.number(at + (data.number(at, 1) ? wide : narrow), 4);

/** @param {Bytes} data @param {import("mediabunny").InputAudioTrack} track @param {number} skip @returns {Promise<Edges>} */
async function mp4(data, track, skip) {
  if (boxesAt(data, "moov/mvex").length) return { skip };
  const tags = boxesAt(data, "moov/udta").map((box) => textOf(data, box));
  const apple = /iTunSMPB.*? [0-9A-F]{8} ([0-9A-F]{8}) ([0-9A-F]{8})/s.exec(tags.join(""));
  if (apple) {
    const rate = await track.getSampleRate();
    const [delay, padding] = apple.slice(1).map((samples) => Number.parseInt(samples, 16) / rate);
    return { skip: delay, length: skip + (await track.computeDuration()) - delay - padding };
  }
  const own = boxesAt(data, "moov/trak").find(
    (box) => fieldOf(data, boxesAt(data, "tkhd", box)[0], 12, 20) === track.id,
  );
  const [edits] = own ? boxesAt(data, "edts/elst", own) : [];
  const single = edits && data.number(edits.at + 4, 4) === 1;
  const edited = single && fieldOf(data, edits, 8, 12) / fieldOf(data, boxesAt(data, "moov/mvhd")[0], 12, 20);
  return { skip, length: Math.min(edited || Infinity, await track.computeDuration()) };
}

/** From the LAME tag in the first frame, if there is one. @param {Bytes} data @param {number} start @param {number} rate */
function mp3Seconds(data, start, rate) {
  const counts = xingAt(data, start);
  if (!counts || !/LAME|Lav[fc]/.test(data.text(counts + 112, 4))) return undefined;
  const next = data.text(start + data.number(counts + 4, 4), 131).replace(/^TAG.{125}/s, "");
  if (/^(ID3|\xff)/.test(next)) return undefined; // another file was joined on
  const edges = data.number(counts + 133, 3);
  return (data.number(counts, 4) * (rate >= 32000 ? 1152 : 576) - (edges >> 12) - (edges & 4095)) / rate;
}

/**
 * @param {Bytes} data @param {import("./integrity.js").Identity} identity
 * @param {import("mediabunny").InputAudioTrack} track @param {string} codec @param {Uint8Array} [description]
 * @returns {Promise<Edges>}
 */
export async function edgesOf(data, { kind, start, granule, padding }, track, codec, description) {
  const skip = Math.max(0, -(await track.getFirstTimestamp()));
  if (kind === "mp4" && codec !== "opus") return mp4(data, track, skip);
  const rate = await track.getSampleRate();
  if (codec === "vorbis") return { length: granule && granule / rate, padding };
  if (codec === "opus" && description) {
    const delay = viewOf(description).getUint16(10, true);
    if (kind === "mp4") return { skip: skip || delay / OPUS_RATE };
    // In Matroska, FFmpeg counts the delay at the rate of the original, and skips that many samples at 48 kHz.
    const share = kind === "webm" ? viewOf(description).getUint32(12, true) / OPUS_RATE || 1 : 1;
    return { skip: (share * delay) / OPUS_RATE, length: granule && (granule - delay) / OPUS_RATE, padding };
  }
  return { skip, length: codec === "mp3" && kind === "frames" ? mp3Seconds(data, start, rate) : undefined, padding };
}
