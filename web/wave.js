// WAV files of 32-bit floats: for the player, for a recording from the microphone, and for a chosen passage.

const HEADER = 44; // bytes

/** @param {Float32Array[]} channels */
export function interleaved(channels) {
  const samples = new Float32Array(channels.length * channels[0].length);
  channels.forEach((channel, c) => {
    for (let i = 0; i < channel.length; i++) samples[i * channels.length + c] = channel[i];
  });
  return samples;
}

/** @param {BlobPart[]} parts interleaved samples @param {number} rate @param {number} channels */
export function waveFile(parts, rate, channels) {
  const body = new Blob(parts);
  const format = new Uint32Array([16, 3 | (channels << 16), rate, 4 * channels * rate, (4 * channels) | (32 << 16)]);
  const [whole, data] = [Uint32Array.of(body.size + HEADER - 8), Uint32Array.of(body.size)];
  return new Blob(["RIFF", whole, "WAVEfmt ", format, "data", data, body], { type: "audio/wav" });
}

/** Seconds `from` to `to` of a file that `waveFile` made. @param {Blob} wave @param {number} from @param {number} to */
export async function passageOf(wave, from, to) {
  const header = new DataView(await wave.slice(0, HEADER).arrayBuffer());
  const [channels, rate] = [header.getUint16(22, true), header.getUint32(24, true)];
  const byteAt = (/** @type {number} */ time) => HEADER + 4 * channels * Math.round(time * rate);
  return waveFile([wave.slice(byteAt(from), byteAt(to))], rate, channels);
}
