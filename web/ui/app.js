// Puts the page together: files come in, wait their turn, and become cards.
import { Detector } from "../detector.js";
import { Card } from "./card.js";
import { find } from "./dom.js";
import { listenForFiles } from "./intake.js";
import { followUpdates, keepOffline, sharedFiles } from "./offline.js";
import { record } from "./recorder.js";
import { save } from "./save.js";

/** @type {Card[]} */
let cards = [];
/** Set while files are being checked. @type {AbortController | undefined} */
let work;
let loading = load();

/** @param {string} text */
function tell(text) {
  find("#status").textContent = text;
}

function offerRetry() {
  tell("The detector could not be downloaded or started. Check your connection.");
  find("#retry").hidden = false;
}

function load() {
  tell("Downloading the detector…");
  find("#retry").hidden = true;
  const started = Detector.load();
  started.then(() => tell(""), offerRetry);
  return started;
}

const finished = () => cards.flatMap(({ file, element: { result } }) => (result ? [{ file, result }] : []));

/** @param {import("../types.js").Settings} [settings] */
function summarise(settings) {
  const titles = finished().map(({ result }) => settings?.verdicts[result.verdict]?.title ?? "Not checked");
  const counts = [...new Set(titles)].map((title) => `${title}: ${titles.filter((other) => other === title).length}`);
  const busy = titles.length < cards.length;
  find("#summary").textContent = busy ? `${titles.length} of ${cards.length} checked` : counts.join(" · ");
  find("#results").hidden = !cards.length;
  find("#cancel").hidden = !busy;
  find("#saves").hidden = busy;
}

/** @param {(card: Card) => boolean} unwanted */
async function remove(unwanted) {
  work?.abort();
  for (const card of cards.filter(unwanted)) card.remove();
  cards = cards.filter((card) => !unwanted(card));
  find("#file").focus();
  summarise(finished().length ? (await loading).settings : undefined);
}

async function checkWaiting() {
  if (work && !work.signal.aborted) return;
  const mine = new AbortController();
  work = mine;
  const next = () => (mine.signal.aborted ? undefined : cards.find((card) => !card.element.result));
  try {
    const detector = await loading;
    for (let card = next(); card; card = next()) {
      await card.check(detector, mine.signal, add);
      summarise(detector.settings);
    }
    keepOffline().catch(() => {}); // the page works without it
  } catch {
    if (!mine.signal.aborted) offerRetry();
  } finally {
    if (work === mine) work = undefined;
  }
}

/** @param {File[]} files */
function add(files) {
  if (!files.length) return;
  const added = files.map((file) => new Card(file));
  cards.push(...added);
  find("#cards").append(...added.map((card) => card.element));
  summarise();
  (cards.length > added.length ? added[0].element : find("#results")).scrollIntoView({ behavior: "smooth" });
  checkWaiting();
}

listenForFiles(add, tell);
find("#cancel").onclick = () => remove((card) => !card.element.result);
find("#clear").onclick = () => remove(() => true);
find("#retry").onclick = () => {
  // A worker remembers a failed import, so start a new one. Finished cards keep the old one for their players.
  loading = load();
  if (cards.length) checkWaiting();
};
find("#record").onclick = () =>
  record(loading).then(
    (file) => add(file ? [file] : []),
    () => tell("The microphone cannot be used. Allow it in the browser’s settings, or choose a file."),
  );
for (const button of /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("[data-save]"))) {
  button.onclick = async () =>
    save(finished(), button.dataset.save ?? "", (await loading).settings).catch(() =>
      tell("The results could not be saved. Check your connection."),
    );
}
add(await sharedFiles());
followUpdates(() => !cards.length && find("#recorder").hidden);
