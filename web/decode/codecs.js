// Packets to samples. Each decoder is downloaded only when a file needs it.
import { AudioError, viewOf } from "./bytes.js";
import { imaAdpcm, msAdpcm, pcm } from "./pcm.js";

/** @typedef {import("../types.js").Track} Track */
/** @typedef {((packet: Uint8Array) => Float32Array[]) & {free?: () => void}} Decode */
/** @typedef {{rate: number, samples: Float32Array[]}} Piece */

/** The codecs left to the browser, by their WebCodecs names. @type {Record<string, string>} */
const BROWSERS = { aac: "mp4a.40.2", mp3: "mp3", flac: "flac", vorbis: "vorbis" };
// WebKitGTK 2.50 hangs, page and all, when a worker decodes audio through WebCodecs.
const HANGS = /Linux.*AppleWebKit/.test(navigator.userAgent) && !/Chrome/.test(navigator.userAgent);
const QUEUE = 128; // packets handed to the browser's decoder ahead of time

/** This browser has no WebCodecs decoder for a track that `decodeAudioData` may still read. */
export class NeedsPage extends Error {
  /** @param {Track} track */
  constructor({ codec, rate, channels, seconds }) {
    super(codec);
    this.track = { codec, rate, channels, seconds };
  }
}

/** @param {Track} track @returns {Promise<Decode>} */
async function opus({ channels, description }) {
  const { OpusDecoder } = await import("../vendor/opus.js");
  const mapping = description?.[18] && {
    streamCount: description[19],
    coupledStreamCount: description[20],
    channelMappingTable: [...description.subarray(21)],
  };
  const gain = description ? 10 ** (viewOf(description).getInt16(16, true) / 5120) : 1;
  const decoder = new OpusDecoder({ channels, ...(mapping || {}) });
  await decoder.ready;
  const decode = (/** @type {Uint8Array} */ packet) => {
    const { channelData, errors } = decoder.decodeFrame(packet);
    if (errors.length) throw new AudioError("damaged");
    return gain === 1 ? channelData : channelData.map((channel) => channel.map((value) => value * gain));
  };
  return Object.assign(decode, { free: () => decoder.free() });
}

/** @param {string} magic @returns {Promise<Decode>} */
async function amr(magic) {
  const decoder = await (await import("../vendor/amr.js")).decoder();
  decoder.decode(new TextEncoder().encode(magic));
  const decode = (/** @type {Uint8Array} */ packet) => [decoder.decode(packet).channelData[0] ?? new Float32Array()];
  return Object.assign(decode, { free: () => decoder.free() });
}

/** @type {Record<string, (track: Track) => Decode | Promise<Decode>>} */
const BUNDLED = {
  opus,
  amr_nb: () => amr("#!AMR\n"),
  amr_wb: () => amr("#!AMR-WB\n"),
  alac: async ({ description }) => (await import("./alac.js")).alac(description ?? new Uint8Array()),
  gsm_ms: async () => (await import("./gsm.js")).gsm(),
  adpcm_ima_wav: (track) => (block) => imaAdpcm(block, track.channels),
  adpcm_ms: (track) => (block) => msAdpcm(block, track.channels),
};

/** @param {Track} track @returns {AsyncGenerator<Piece>} */
async function* byBrowser(track) {
  const { codec, profile, rate, channels, description } = track;
  const config = { codec: profile ?? BROWSERS[codec], sampleRate: rate, numberOfChannels: channels, description };
  if (HANGS || !globalThis.AudioDecoder || !(await AudioDecoder.isConfigSupported(config)).supported)
    throw new NeedsPage(track);
  /** @type {Piece[]} */
  const ready = [];
  let wake = () => {};
  const decoder = new AudioDecoder({
    output(data) {
      const samples = Array.from({ length: data.numberOfChannels }, (_, planeIndex) => {
        const plane = new Float32Array(data.numberOfFrames);
        if (plane.length) data.copyTo(plane, { planeIndex, format: "f32-planar" });
        return plane;
      });
      ready.push({ rate: data.sampleRate, samples });
      data.close();
    },
    error: () => wake(),
  });
  decoder.ondequeue = () => wake();
  try {
    decoder.configure(config);
    let timestamp = 0;
    for await (const data of track.packets) {
      decoder.decode(new EncodedAudioChunk({ type: "key", timestamp: timestamp++, data }));
      if (decoder.decodeQueueSize > QUEUE) await new Promise((resolve) => (wake = () => resolve(0)));
      yield* ready.splice(0);
    }
    await decoder.flush();
    yield* ready;
  } finally {
    if (decoder.state !== "closed") decoder.close();
  }
}

/** @param {Track} track @returns {AsyncGenerator<Piece>} */
export async function* decoded(track) {
  if (track.samples) return yield { rate: track.rate, samples: track.samples };
  if (track.codec in BROWSERS) return yield* byBrowser(track);
  /** @type {Decode | undefined} */
  const decode = track.codec?.startsWith("pcm_")
    ? pcm(track.codec, track.channels)
    : await BUNDLED[track.codec]?.(track);
  if (!decode) throw new AudioError("unsupported");
  try {
    for await (const packet of track.packets) {
      if (packet.length) yield { rate: track.codec === "opus" ? 48000 : track.rate, samples: decode(packet) };
    }
  } finally {
    decode.free?.();
  }
}
