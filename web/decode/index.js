// Bytes to a waveform, a piece at a time, sample for sample as earwitness/audio.py gives it.
import { RATE, Resampler } from "../resample.js";
import { AudioError, Bytes } from "./bytes.js";
import { decoded } from "./codecs.js";
import { identify } from "./integrity.js";
import { aiff, amr, caf, wav } from "./plain.js";

/** @typedef {import("../types.js").Track} Track */

const [LOWEST_RATE, HIGHEST_RATE] = [4000, 384000];
const LOUDEST = 1e10; // a sample beyond this is not sound, on any scale

/** @param {Blob} blob @param {import("../types.js").Settings["limits"]} limits @returns {Promise<Track>} */
export async function openAudio(blob, limits) {
  if (blob.size > limits.bytes) throw new AudioError("too_large");
  const track = await trackOf(new Bytes(blob));
  if (track instanceof Blob) return openAudio(track, limits);
  if (!(track.rate >= LOWEST_RATE && track.rate <= HIGHEST_RATE && track.channels)) throw new AudioError("unsupported");
  if (track.channels > limits.channels) throw new AudioError("too_many_channels");
  if (!track.guessed && (track.seconds ?? 0) > limits.seconds) throw new AudioError("too_long");
  return track;
}

/** @param {Bytes} data */
async function trackOf(data) {
  const identity = identify(data);
  const { kind, start } = identity;
  if (kind === "wav" || kind === "aiff" || kind === "caf") return { wav, aiff, caf }[kind](data, start);
  if (kind.startsWith("amr")) return amr(data, start, kind === "amr_wb");
  return (await import("./muxed.js")).muxed(data, identity);
}

/** @param {Track} track */
async function* unpadded(track) {
  let last;
  for await (const piece of decoded(track)) {
    if (last) yield last;
    last = piece;
  }
  if (!last) return;
  const padding = Math.round((track.padding ?? 0) * last.rate);
  const kept = last.samples[0].length - padding;
  yield kept < 0 ? last : { rate: last.rate, samples: last.samples.map((channel) => channel.subarray(0, kept)) };
}

/** The track at its own rate, less the encoder's delay and padding. @param {Track} track */
export async function* trimmed(track) {
  let [done, kept, seconds] = [0, 0, 0];
  for await (const { rate, samples } of unpadded(track)) {
    const first = Math.round((track.skip ?? 0) * rate) - done;
    const end = first + Math.round((track.length ?? Infinity) * rate);
    const piece = samples.map((channel) => channel.subarray(Math.max(first, 0), Math.max(end, 0)));
    for (const channel of piece) {
      for (let i = 0; i < channel.length; i++)
        if (!(Math.abs(channel[i]) < LOUDEST)) throw new AudioError("bad_samples");
    }
    done += samples[0].length;
    kept += piece[0].length;
    seconds = (kept + 0.5) / rate;
    yield { rate, samples: piece };
  }
  if (seconds < (track.least ?? 0)) throw new AudioError("cut_off");
  if (!kept) throw new AudioError("empty");
}

/** The track at `RATE`. @param {Track} track */
export async function* resampled(track) {
  /** @type {Resampler[]} */
  let resamplers = [];
  for await (const { rate, samples } of trimmed(track)) {
    if (!resamplers.length) resamplers = samples.map(() => new Resampler(rate, RATE));
    if (rate !== resamplers[0].from || samples.length !== resamplers.length) throw new AudioError("damaged");
    yield { rate: RATE, samples: samples.map((channel, i) => resamplers[i].push(channel)) };
  }
  yield { rate: RATE, samples: resamplers.map((resampler) => resampler.flush()) };
}
