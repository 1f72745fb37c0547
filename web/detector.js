// The detector without the interface, for any page:
//
//   const detector = await Detector.load();
//   const { verdict, llr, error } = await detector.check(file);

/** @typedef {import("./types.js").Job} Job */
/** @typedef {import("./types.js").Result} Result */
/** @typedef {import("./types.js").Settings} Settings */
/** @typedef {{signal?: AbortSignal, onProgress?: (progress: import("./types.js").Progress) => void}} Watch */

const WHOLE_FILE_SECONDS = 600; // `decodeAudioData` holds all of a file in memory
const WHOLE_FILE_BYTES = 100e6;

/** @param {BufferSource} bytes */
export async function sha256(bytes) {
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", bytes));
  return Array.from(digest, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** @param {string} path */
async function download(path) {
  const response = await fetch(new URL(path, import.meta.url), { cache: "no-cache" });
  if (!response.ok) throw new Error(`${path}: HTTP ${response.status}`);
  return response;
}

/** For a browser with no WebCodecs decoder for the track. @param {Blob} file @param {{codec: string, rate: number, seconds?: number}} track */
async function decodeWhole(file, { codec, rate, seconds = 0 }) {
  if (seconds > WHOLE_FILE_SECONDS || file.size > WHOLE_FILE_BYTES) throw new Error("too long to decode at once");
  const buffer = await new OfflineAudioContext(1, 1, rate).decodeAudioData(await file.arrayBuffer());
  const samples = Array.from({ length: buffer.numberOfChannels }, (_, channel) => buffer.getChannelData(channel));
  return { codec, rate, channels: samples.length, seconds: buffer.duration, samples };
}

export class Detector {
  /** @type {Settings} */
  settings = /** @type {any} */ (null);
  /** @type {Map<number, (message: any) => void>} */
  #waiting = new Map();
  #jobs = 0;
  #closed = false;
  #scorer = this.#start("worker.js");
  #decoder = this.#start("decode/worker.js");

  /** Downloads the model and starts the workers. Rejects if a download fails. @param {import("./types.js").Folder} folder */
  static async load(folder = "model") {
    const detector = new Detector();
    try {
      const [settings, graph, runtime] = await Promise.all([
        download(`${folder}/settings.json`).then((response) => response.json()),
        download(`${folder}/model.onnx`).then((response) => response.arrayBuffer()),
        download("vendor/ort-wasm-simd-threaded.wasm").then((response) => response.arrayBuffer()),
        detector.#reply(0), // each worker says when it has started
        detector.#reply(-1),
      ]);
      // Plain HTTP beyond loopback has no `crypto.subtle`.
      if (crypto.subtle && (await sha256(graph)) !== settings.sha256)
        throw new Error("the graph does not match its settings");
      detector.settings = settings;
      detector.#scorer.postMessage({ id: 0, load: [settings, graph, runtime] }, [graph, runtime]);
      await detector.#reply(0);
      return detector;
    } catch (error) {
      detector.close();
      throw error;
    }
  }

  /** @param {string} path */
  #start(path) {
    // A worker made from a blob inherits the page's content security policy. One loaded from a URL would have none.
    const code = `import ${JSON.stringify(new URL(path, import.meta.url))};`;
    const worker = new Worker(URL.createObjectURL(new Blob([code], { type: "text/javascript" })), { type: "module" });
    worker.onmessage = ({ data }) => this.#waiting.get(data.id)?.({ ...data, ...data.failure });
    worker.onerror = () => this.close();
    return worker;
  }

  /**
   * The same result as Python's. A file that cannot be read resolves with `error`; a cancelled check or a failed
   * download rejects.
   * @param {Blob & {name?: string}} file @param {Watch} watch @returns {Promise<Result>}
   */
  async check(file, watch = {}) {
    const { value, cause } = await this.#read({ file }, watch);
    return { path: file.name ?? null, ...(cause ? { error: this.settings.errors[cause] } : value) };
  }

  /** The file as a WAV: as the graph hears it or, if `native`, at its own rate. @param {Blob} file @returns {Promise<Blob>} */
  async decode(file, native = false) {
    const { value, cause } = await this.#read({ file, wave: true, native }, {});
    if (cause) throw new Error(this.settings.errors[cause]);
    return value;
  }

  close() {
    this.#closed = true;
    this.#scorer.terminate();
    this.#decoder.terminate();
    for (const receive of this.#waiting.values()) receive({ broken: "the worker has stopped" });
  }

  /** @param {Partial<Job> & {file: Blob}} job @param {Watch} watch */
  async #read(job, watch) {
    const reply = await this.#ask(job, watch);
    if (!reply.needsPage) return reply;
    const decoded = await decodeWhole(job.file, reply.needsPage).catch(() => undefined);
    return decoded ? this.#ask({ ...job, decoded }, watch) : { cause: "unsupported" };
  }

  /** @param {Partial<Job>} job @param {Watch} watch */
  async #ask(job, watch) {
    watch.signal?.throwIfAborted();
    if (this.#closed) throw new Error("the worker has stopped");
    const id = ++this.#jobs;
    const channel = job.wave ? undefined : new MessageChannel();
    this.#decoder.postMessage({ ...job, id, limits: this.settings.limits }, channel ? [channel.port1] : []);
    if (channel) this.#scorer.postMessage({ id }, [channel.port2]);
    return this.#reply(id, watch);
  }

  /** @param {number} id @param {Watch} watch @returns {Promise<any>} */
  #reply(id, { signal, onProgress } = {}) {
    return new Promise((resolve, reject) => {
      const abort = () => {
        this.#scorer.postMessage({ id, cancel: true });
        this.#waiting.delete(id);
        reject(signal?.reason);
      };
      signal?.addEventListener("abort", abort);
      this.#waiting.set(id, (message) => {
        if (message.progress) return onProgress?.(message.progress);
        this.#waiting.delete(id);
        signal?.removeEventListener("abort", abort);
        return message.broken ? reject(new Error(message.broken)) : resolve(message);
      });
    });
  }
}
