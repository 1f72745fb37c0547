// Puts the page together: files come in, wait their turn, and become cards.
import { Detector } from "../detector.js";
import { Card } from "./card.js";
import { find } from "./dom.js";
import { listenForFiles } from "./intake.js";
import { followUpdates, keepOffline, sharedFiles } from "./offline.js";
import { record } from "./recorder.js";
import { save } from "./save.js";

/** @typedef {import("../types.js").Folder} Folder */

/** @type {Card[]} */
let cards = [];
/** Set while files are being checked. @type {AbortController | undefined} */
let work;
/** Each model's detector, from when it was first wanted. @type {Map<Folder, Promise<Detector>>} */
const loading = new Map();
/** Cards whose model or decoder did not arrive. They wait for a retry, and the rest go on. @type {Set<Card>} */
const failed = new Set();

/** @param {string} text */
function tell(text) {
  find("#status").textContent = text;
}

function offerRetry() {
  tell("The detector could not be downloaded or started. Check your connection.");
  find("#retry").hidden = false;
}

/** @param {Folder} folder */
function load(folder = "model") {
  let started = loading.get(folder);
  if (!started) {
    tell("Downloading the detector…");
    find("#retry").hidden = true;
    started = Detector.load(folder);
    started.then(() => tell(""), offerRetry);
    loading.set(folder, started);
  }
  return started;
}

const finished = () =>
  cards.flatMap(({ file, settings, element: { result } }) => (result && settings ? [{ file, result, settings }] : []));

function summarise() {
  const titles = finished().map(({ result, settings }) => settings.verdicts[result.verdict]?.title ?? "Not checked");
  const counts = [...new Set(titles)].map((title) => `${title}: ${titles.filter((other) => other === title).length}`);
  const busy = titles.length < cards.length;
  find("#summary").textContent = busy ? `${titles.length} of ${cards.length} checked` : counts.join(" · ");
  find("#results").hidden = !cards.length;
  find("#cancel").hidden = !busy;
  find("#saves").hidden = busy;
}

/** @param {(card: Card) => boolean} unwanted */
function remove(unwanted) {
  work?.abort();
  for (const card of cards.filter(unwanted)) card.remove();
  failed.clear();
  cards = cards.filter((card) => !unwanted(card));
  find("#file").focus();
  summarise();
}

async function checkWaiting() {
  if (work && !work.signal.aborted) return;
  const mine = new AbortController();
  work = mine;
  const next = () => cards.find((card) => !card.element.result && !failed.has(card));
  for (let card = next(); card && !mine.signal.aborted; card = next()) {
    try {
      await card.check(await load(card.folder), mine.signal, add);
    } catch {
      if (mine.signal.aborted) return;
      failed.add(card);
      offerRetry();
    }
    summarise();
  }
  if (work === mine) work = undefined;
  if (!failed.size) keepOffline().catch(() => {}); // the page works without it
}

/** @param {File[]} files @param {Folder} folder */
function add(files, folder = "model") {
  if (!files.length) return;
  const added = files.map((file) => new Card(file, folder));
  cards.push(...added);
  find("#cards").append(...added.map((card) => card.element));
  summarise();
  (cards.length > added.length ? added[0].element : find("#results")).scrollIntoView({ behavior: "smooth" });
  checkWaiting();
}

load();
listenForFiles(add, tell);
find("#cancel").onclick = () => remove((card) => !card.element.result);
find("#clear").onclick = () => remove(() => true);
find("#retry").onclick = () => {
  // A worker remembers a failed import, so start a new one. Finished cards keep the old one for their players.
  loading.clear();
  failed.clear();
  load();
  if (cards.length) checkWaiting();
};
find("#record").onclick = () =>
  record(load()).then(
    (file) => add(file ? [file] : []),
    () => tell("The microphone cannot be used. Allow it in the browser’s settings, or choose a file."),
  );
for (const button of /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("[data-save]"))) {
  button.onclick = () =>
    save(finished(), button.dataset.save ?? "").catch(() =>
      tell("The results could not be saved. Check your connection."),
    );
}
add(await sharedFiles());
followUpdates(() => !cards.length && find("#recorder").hidden);
