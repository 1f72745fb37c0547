/** A sound track, ready to decode. Times are in seconds. */
export interface Track {
  /** FFmpeg's name for it. */
  codec: string;
  rate: number;
  channels: number;
  packets: Iterable<Uint8Array> | AsyncIterable<Uint8Array>;
  /** In place of packets, where the page has decoded them. */
  samples?: Float32Array[];
  /** As far as is known before decoding. */
  seconds?: number;
  /** Whether `seconds` comes from the bit rate. */
  guessed?: boolean;
  /** The codec's WebCodecs name. */
  profile?: string;
  /** The decoder's settings. */
  description?: Uint8Array;
  /** The encoder's delay. */
  skip?: number;
  /** After the delay; beyond it there is only padding. */
  length?: number;
  /** To drop from the last packet. */
  padding?: number;
  /** With less, the file is cut off. */
  least?: number;
}

/** Where on the site a model lies. */
export type Folder = "model" | "sound";

export interface Settings {
  name: string;
  sha256: string;
  /** `speech` or `sound`. */
  subject: string;
  block: number;
  likeness: number;
  constants: Record<string, number>;
  limits: { bytes: number; seconds: number; channels: number };
  verdicts: Record<string, { title: string; meaning: string }>;
  reasons: Record<string, string>;
  errors: Record<string, string>;
  words: Record<string, string>;
  counts?: Record<string, { real: number; fake: number }>;
}

export interface Segment {
  start: number;
  end: number;
  llr: number;
}

/** With `error`, there is only `path` beside it. */
export interface Result {
  path: string;
  error?: string;
  verdict: string;
  llr: number | null;
  probability: number | null;
  reasons: string[];
  duration: number;
  speech_duration: number;
  segments: Segment[];
  channel: number | null;
  bandwidth: number | null;
  evidence: number | null;
  codec: string;
  sample_rate: number;
  sha256?: string;
  model: string;
  model_sha256: string;
  schema_version: number;
}

/** The answer so far, the whole length if known, and the waveform's new points. */
export interface Progress extends Pick<Result, "verdict" | "duration" | "segments"> {
  seconds?: number;
  peaks: Float32Array[];
}

export interface Job {
  id: number;
  file: Blob;
  limits: Settings["limits"];
  load?: [Settings, ArrayBuffer, ArrayBuffer];
  decoded?: Omit<Track, "packets">;
  wave?: boolean;
  native?: boolean;
  cancel?: boolean;
}
