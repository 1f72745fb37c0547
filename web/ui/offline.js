// The page's side of the service worker: offline use, updates, and notes from Android's share sheet.
import { find } from "./dom.js";

const workers = /** @type {ServiceWorkerContainer | undefined} */ (navigator.serviceWorker);

/** Stores the whole release, every decoder included. Called after the first verdict, so as not to delay it. */
export async function keepOffline() {
  if (!workers) return;
  await workers.register("service-worker.js");
  await workers.ready;
  find("#offline").textContent = "Ready to use offline";
}

/** A new release takes over at once if the page holds nothing to lose, and otherwise on request. @param {() => boolean} isBlank */
export async function followUpdates(isBlank) {
  const registration = await workers?.getRegistration();
  if (!workers?.controller || !registration) return;
  keepOffline().catch(() => {});
  const offer = () => {
    if (!registration.waiting) return;
    const takeOver = () => {
      workers.oncontrollerchange = () => location.reload();
      if (registration.waiting) registration.waiting.postMessage("take over");
      else location.reload();
    };
    find("#update button").onclick = takeOver;
    if (isBlank()) takeOver();
    else find("#update").hidden = false;
  };
  registration.onupdatefound = () => registration.installing?.addEventListener("statechange", offer);
  registration.installing?.addEventListener("statechange", offer);
  offer();
  await registration.update().catch(() => {}); // offline
}

/** @returns {Promise<File[]>} */
export async function sharedFiles() {
  if (location.hash !== "#shared" || !workers?.controller) return [];
  history.replaceState(null, "", location.pathname);
  workers.controller.postMessage("shared files");
  return new Promise((resolve) => (workers.onmessage = ({ data }) => resolve(data)));
}
