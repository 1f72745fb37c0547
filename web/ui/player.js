// A result's timeline with its player: click to seek, drag to choose a passage.
import { passageOf } from "../wave.js";
import { find } from "./dom.js";
import { draw } from "./timeline.js";
import { clock } from "./words.js";

const DRAG = 6; // CSS pixels; less is a click

/** One plays at a time, and only its decoded audio is held. @type {Player | undefined} */
let current;

export class Player {
  /** @type {import("./timeline.js").Picture} */
  #picture = { peaks: [], heard: 0, seconds: 0, segments: [] };
  #audio = new Audio();
  #visible = false;
  /** @type {Promise<Blob> | undefined} */
  #wave;

  /** @param {HTMLElement} element @param {File} file @param {import("../detector.js").Detector} detector @param {(files: File[]) => void} add */
  constructor(element, file, detector, add) {
    this.element = element;
    this.file = file;
    this.detector = detector;
    /** @type {HTMLCanvasElement} */
    this.canvas = find("canvas", element);
    /** Joins the page only when wanted: hundreds of forms stall Chromium. @type {HTMLFormElement} */
    this.form = document.importNode(find("#passage").content.firstElementChild, true);
    const [button, audio] = [find(".play", element), this.#audio];
    button.onclick = () => (audio.paused ? this.#play().catch(this.#complain) : audio.pause());
    audio.onplay = audio.onpause = () => (button.textContent = audio.paused ? "Play" : "Pause");
    audio.ontimeupdate = () => audio.readyState && this.#show({ place: audio.currentTime });
    this.form.oninput = () => this.#show({ selection: this.#selection() });
    this.form.onsubmit = (event) => {
      event.preventDefault();
      this.#passage().then((passage) => add([passage]), this.#complain);
    };
    this.#followPointerAndKeys();
    // Hundreds of results must not each hold a bitmap.
    this.watchers = [
      new IntersectionObserver((changes) => {
        this.#visible = Boolean(changes.at(-1)?.isIntersecting);
        this.#show({});
      }),
      new ResizeObserver(() => this.#show({})),
    ];
    for (const watcher of this.watchers) watcher.observe(this.canvas);
  }

  /** @param {import("../types.js").Progress} progress */
  extend({ peaks, duration, seconds, segments }) {
    this.#picture.peaks.push(...peaks);
    this.element.hidden = false;
    this.#show({ heard: duration, seconds: Math.max(duration, seconds ?? 0), segments });
  }

  /** Opens the passage's form. @param {number} from @param {number} to */
  select(from = 0, to = this.#picture.seconds) {
    if (!this.form.isConnected) this.element.append(this.form);
    this.form.from.value = Math.min(from, to).toFixed(1);
    this.form.to.value = Math.max(from, to).toFixed(1);
    this.#show({ selection: this.#selection() });
  }

  /** Stops, and lets go of the decoded audio. */
  release() {
    this.#audio.pause();
    URL.revokeObjectURL(this.#audio.src);
    this.#audio.removeAttribute("src");
    this.#wave = undefined;
  }

  close() {
    this.release();
    this.form.remove();
    for (const watcher of this.watchers) watcher.disconnect();
  }

  #complain = () => {
    this.release();
    find(".time", this.element).textContent = "The file can no longer be read.";
  };

  #selection() {
    return [this.form.from.valueAsNumber || 0, this.form.to.valueAsNumber || 0].sort((a, b) => a - b);
  }

  /** Browsers cannot play every format that is read here, so the player gets our own decoding. */
  #decoded() {
    if (current !== this) current?.release();
    current = this;
    this.#wave ??= this.detector.decode(this.file);
    return this.#wave;
  }

  async #play() {
    if (!this.#audio.src) {
      this.#audio.load(); // iOS allows later playback only to an element touched during the tap
      this.#audio.src = URL.createObjectURL(await this.#decoded());
      this.#audio.currentTime = this.#picture.place ?? 0;
    }
    await this.#audio.play().catch(() => {}); // a pause may come first
  }

  async #passage() {
    const [from, to] = this.#selection();
    return new File([await passageOf(await this.#decoded(), from, to)], `${this.file.name}, ${from} to ${to} s`);
  }

  /** @param {number} time */
  #seek(time) {
    this.#audio.currentTime = time;
    this.#show({ place: time });
  }

  #followPointerAndKeys() {
    const canvas = this.canvas;
    const within = (/** @type {number} */ time) => Math.max(0, Math.min(time, this.#picture.seconds));
    const timeAt = (/** @type {number} */ x) => within((x / canvas.clientWidth) * this.#picture.seconds);
    canvas.onpointerdown = ({ offsetX: start, pointerId }) => {
      canvas.setPointerCapture(pointerId);
      canvas.onpointermove = ({ offsetX }) =>
        Math.abs(offsetX - start) >= DRAG && this.select(timeAt(start), timeAt(offsetX));
      canvas.onpointerup = ({ offsetX }) => this.#seek(timeAt(Math.min(start, offsetX)));
    };
    canvas.onlostpointercapture = () => (canvas.onpointermove = canvas.onpointerup = null);
    canvas.onkeydown = (event) => {
      const step = { ArrowLeft: -2, ArrowDown: -2, ArrowRight: 2, ArrowUp: 2, Home: -Infinity, End: Infinity }[
        event.key
      ];
      if (!step) return;
      event.preventDefault();
      this.#seek(within((this.#picture.place ?? 0) + step));
    };
  }

  /** @param {Partial<import("./timeline.js").Picture>} change */
  #show(change) {
    const { place = 0, seconds } = Object.assign(this.#picture, change);
    const time = `${clock(place)} of ${clock(seconds)}`;
    find(".time", this.element).textContent = time;
    for (const [name, value] of Object.entries({ max: seconds, now: place, text: time })) {
      this.canvas.setAttribute(`aria-value${name}`, String(value));
    }
    if (this.#visible) draw(this.canvas, this.#picture, this.detector.settings);
    else this.canvas.width = 0;
  }
}
