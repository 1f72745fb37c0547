// The containers that mediabunny reads: Ogg, MP4 and its relatives, WebM, MP3, ADTS and FLAC.
import {
  ADTS,
  BlobSource,
  EncodedPacketSink,
  FLAC,
  Input,
  MATROSKA,
  MP3,
  MP4,
  OGG,
  QTFF,
  WEBM,
} from "../vendor/mediabunny.js";
import { AudioError } from "./bytes.js";
import { alacCookie, edgesOf } from "./edges.js";
import { xingAt } from "./integrity.js";

/** @typedef {import("./bytes.js").Bytes} Bytes */
/** @typedef {import("../types.js").Track} Track */

/** FFmpeg's names for mediabunny's codecs, and for the MP4 entries that it leaves unnamed. @type {Record<string, string>} */
const NAMES = { samr: "amr_nb", sawb: "amr_wb", alac: "alac", ulaw: "pcm_mulaw", alaw: "pcm_alaw" };

/** @param {import("mediabunny").InputAudioTrack} track */
async function codecOf(track) {
  const name = (await track.getCodec()) ?? "";
  if (name.startsWith("pcm-")) return name.replace("-", "_").replace(/(\d\d)$/, "$1le");
  return NAMES[name || String(await track.getInternalCodecId())] ?? name;
}

/** @param {Bytes} data @param {import("./integrity.js").Identity} identity @returns {Promise<Track>} */
export async function muxed(data, identity) {
  const { kind } = identity;
  const input = new Input({
    source: new BlobSource(data.blob, { maxCacheSize: 1 << 20, useStreamReader: false }),
    formats: [MP4, QTFF, WEBM, MATROSKA, OGG, FLAC, MP3, ADTS],
  });
  if (!(await input.canRead())) throw new AudioError(kind === "unknown" ? "not_audio" : "damaged");
  const tracks = await input.getAudioTracks();
  const codecs = await Promise.all(tracks.map(codecOf));
  const codec = codecs.find(Boolean);
  if (!codec) throw new AudioError(tracks.length || kind === "ogg" ? "unsupported" : "no_sound");

  const track = tracks[codecs.indexOf(codec)];
  const config = await track.getDecoderConfig();
  const sink = new EncodedPacketSink(track);
  const stated = (await track.getDurationFromMetadata()) ?? undefined;
  const rate = { opus: 48000, amr_nb: 8000, amr_wb: 16000 }[codec] ?? (await track.getSampleRate());
  const description = /** @type {Uint8Array | undefined} */ (config?.description);

  async function* packets() {
    for await (const packet of sink.packets()) yield packet.data;
  }

  return {
    codec,
    rate,
    channels: codec.startsWith("amr") ? 1 : await track.getNumberOfChannels(),
    seconds: stated ?? (kind === "ogg" ? await track.computeDuration() : undefined),
    guessed: kind === "frames" && !xingAt(data, identity.start),
    profile: config?.codec,
    description: codec === "alac" ? alacCookie(data) : description,
    ...(await edgesOf(data, identity, track, codec, description)),
    least: kind === "flac" ? stated : undefined,
    packets: packets(),
  };
}
