// One file on the page, from waiting to its result.
import { find, make, say } from "./dom.js";
import { Player } from "./player.js";
import { clock, flagged, notes, percent, plain } from "./words.js";

/** @typedef {import("../types.js").Folder} Folder */
/** @typedef {import("../types.js").Result} Result */
/** @typedef {import("../types.js").Settings} Settings */

/** @type {Record<string, string>} */
const MARKS = { human: "✓", uncertain: "?", ai: "!", no_speech: "–", error: "×" };

export class Card {
  /** @type {Player | undefined} */
  player;
  /** Of the model that gave the result. @type {Settings | undefined} */
  settings;

  /** @param {File} file @param {Folder} folder */
  constructor(file, folder) {
    this.file = file;
    this.folder = folder;
    /** A finished card's element carries its result, for the parity suite and other tools. @type {HTMLElement & {result?: Result}} */
    this.element = find("#card").content.firstElementChild.cloneNode(true);
    say(this.#part(".name"), plain(file.webkitRelativePath || file.name) + (folder === "sound" ? ", as a sound" : ""));
  }

  /** @param {import("../detector.js").Detector} detector @param {AbortSignal} signal @param {(files: File[], folder: Folder) => void} add */
  async check(detector, signal, add) {
    signal.throwIfAborted(); // while its model was on the way
    // A waiting card is only its heading: a thousand whole ones take long to make.
    if (this.player) this.player.close();
    else this.element.append(find("#card-body").content.cloneNode(true));
    const player = new Player(this.#part(".player"), this.file, detector, (files) => add(files, this.folder));
    this.#part(".offer button").onclick = () => add([this.file], "sound");
    this.player = player;
    const bar = this.#part("progress");
    say(this.#part(".title"), "Checking…");
    bar.hidden = false;
    const onProgress = (/** @type {import("../types.js").Progress} */ progress) => {
      if (progress.seconds) bar.value = progress.duration / progress.seconds;
      player.extend(progress);
    };
    try {
      const result = await detector.check(this.file, { signal, onProgress });
      this.#finish({ ...result, path: this.file.webkitRelativePath || result.path }, detector.settings);
    } finally {
      bar.hidden = true;
      if (!this.element.result) say(this.#part(".title"), "Waiting…");
    }
  }

  remove() {
    this.player?.close();
    this.element.remove();
  }

  /** @param {string} selector */
  #part(selector) {
    return find(selector, this.element);
  }

  /** @param {Result} result @param {Settings} settings */
  #finish(result, settings) {
    const verdict = result.error ? "error" : result.verdict;
    say(this.#part(".mark"), MARKS[verdict]);
    if (result.error) {
      say(this.#part(".title"), "Not checked");
      say(this.#part(".meaning"), `${plain(result.path)}: ${result.error}.`);
      this.#part(".name").hidden = this.#part(".player").hidden = true;
    } else {
      say(this.#part(".title"), settings.verdicts[verdict].title);
      say(this.#part(".meaning"), `${settings.verdicts[verdict].meaning} `);
      this.#part(".meaning").append(make("strong", settings.words.advice));
      say(this.#part(".limits"), settings.words.limits);
      const about = Object.assign(make("a", "How it was trained and tested"), { href: "sound/card.md" });
      if (this.folder === "sound") this.#part(".limits").append(" ", about);
      if (result.llr !== null) this.#showEvidence(result, result.llr, settings);
      this.#offerSound(result, settings);
    }
    this.settings = settings;
    this.element.result = result;
    Object.assign(this.element.dataset, { llr: result.llr ?? "", verdict });
  }

  /** In plain view if there is no speech, and otherwise among the details. @param {Result} result @param {Settings} settings */
  #offerSound({ llr }, { subject }) {
    const offer = this.#part(".offer");
    offer.hidden = subject === "sound";
    if (llr !== null) this.#part("details").append(offer);
  }

  /** @param {Result} result @param {number} llr @param {Settings} settings */
  #showEvidence(result, llr, settings) {
    const items = notes(result, settings).map((note) => make("li", note));
    this.#part(".notes").replaceChildren(...items);
    this.#part(".notes").hidden = !items.length;
    const ratio = `${llr < 0 ? "−" : "+"}${Math.abs(llr).toFixed(2)}`;
    say(
      this.#part(".figures"),
      `Probability of AI ${percent(result.probability ?? 0)} at even odds · log-likelihood ratio ${ratio}`,
    );

    const prior = this.#part("select");
    prior.onchange = () => {
      const odds = (Math.exp(llr) * prior.value) / (1 - prior.value);
      this.#part("output").textContent = `Then the chance of AI is now ${percent(odds / (1 + odds))}.`;
    };
    prior.onchange();
    const facts = {
      "Sounds generated": flagged(result, settings),
      [settings.subject === "sound" ? "Sound" : "Speech"]:
        `${result.speech_duration.toFixed(1)} s of ${clock(result.duration)}`,
      Format: `${result.codec}, ${result.sample_rate} Hz, heard up to ${result.bandwidth} Hz`,
      Model: `${result.model} ${result.model_sha256.slice(0, 12)}`,
    };
    this.#part("dl").append(...Object.entries(facts).flatMap(([name, value]) => [make("dt", name), make("dd", value)]));
    this.#part(".select").onclick = () => {
      this.player?.select();
      this.#part("input").focus();
    };
    this.#part("details").hidden = false;
  }
}
