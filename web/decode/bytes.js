/** A recording cannot be scored. `cause` is a key of `errors` in the model's settings. */
export class AudioError extends Error {
  /** @param {string} cause */
  constructor(cause) {
    super(cause);
    this.cause = cause;
  }
}

const READ_AHEAD = 1 << 20; // bytes

/** Reads a file of any size through a small buffer. Works in a worker only. */
export class Bytes {
  #start = 0;
  #buffer = new Uint8Array(0);

  /** @param {Blob} blob */
  constructor(blob) {
    this.blob = blob;
    this.size = blob.size;
  }

  /** Up to `count` bytes. @param {number} at @param {number} count */
  peek(at, count) {
    const end = Math.min(at + count, this.size);
    if (at >= end) return new Uint8Array(0);
    if (at < this.#start || end > this.#start + this.#buffer.length) {
      const part = this.blob.slice(at, at + Math.max(count, READ_AHEAD));
      this.#buffer = new Uint8Array(new FileReaderSync().readAsArrayBuffer(part));
      this.#start = at;
    }
    return this.#buffer.subarray(at - this.#start, end - this.#start);
  }

  /** @param {number} end */
  need(end) {
    if (end > this.size) throw new AudioError("cut_off");
    return end;
  }

  /** Exactly `count` bytes. @param {number} at @param {number} count */
  take(at, count) {
    this.need(at + count);
    return this.peek(at, count);
  }

  /** Up to `count` bytes, one character each. @param {number} at @param {number} count */
  text(at, count) {
    return String.fromCharCode(...this.peek(at, count));
  }

  /** An unsigned whole number. @param {number} at @param {number} count */
  number(at, count, littleEndian = false) {
    const bytes = this.take(at, count);
    return littleEndian
      ? bytes.reduceRight((sum, byte) => sum * 256 + byte, 0)
      : bytes.reduce((sum, byte) => sum * 256 + byte, 0);
  }
}

/** @param {Uint8Array} bytes */
export const viewOf = (bytes) => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
