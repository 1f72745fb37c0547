// Keeps one whole release, page and model together, for use offline. It never stores audio.
// `earwitness site` puts RELEASE, each file's SHA-256, above this line.

const scope = /** @type {ServiceWorkerGlobalScope & {RELEASE: Record<string, string>}} */ (
  /** @type {unknown} */ (self)
);
const HOME = scope.registration.scope;
const PREFIX = `earwitness ${HOME} `;
const SHARE_MS = 60_000; // how long shared files wait in memory for the page to take them

/** @type {FormDataEntryValue[]} */
let shared = [];
let taken = () => {};

/** @param {BufferSource} bytes */
async function hashOf(bytes) {
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", bytes));
  return Array.from(digest, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

const cacheName = hashOf(new TextEncoder().encode(JSON.stringify(scope.RELEASE))).then((hash) => PREFIX + hash);

/** The release's own copy of a file: from an earlier release, the browser's cache or the host. @param {string} name */
async function verified(name) {
  const url = new URL(name, HOME);
  for (const get of [
    () => caches.match(url),
    () => fetch(url, { cache: "force-cache" }),
    () => fetch(url, { cache: "reload" }),
  ]) {
    const response = await get();
    const body = response?.ok && (await response.arrayBuffer());
    if (body && (await hashOf(body)) === scope.RELEASE[name]) {
      return new Response(body, { headers: { "Content-Type": response.headers.get("Content-Type") ?? "" } });
    }
  }
  throw new Error(`${name} is not of this release`);
}

/** @param {string} name */
async function keep(name) {
  const response = await verified(name);
  await (await caches.open(await cacheName)).put(new URL(name, HOME), response.clone());
  return response;
}

/** The sound model is stored once it has been used. */
async function install() {
  const used = await caches.match(new URL("sound/model.onnx", HOME));
  const wanted = Object.keys(scope.RELEASE).filter((name) => used || !name.startsWith("sound/"));
  await Promise.all(wanted.map(keep));
}

async function activate() {
  for (const name of await caches.keys()) {
    if (name.startsWith(PREFIX) && name !== (await cacheName)) await caches.delete(name);
  }
  await scope.clients.claim();
}

/** @param {FetchEvent} event */
async function receiveShare(event) {
  shared = (await event.request.formData()).getAll("audio");
  const waited = new Promise((resolve) => {
    taken = () => resolve(0);
    setTimeout(resolve, SHARE_MS);
  });
  event.waitUntil(waited.then(() => shared.splice(0)));
  return Response.redirect(`${HOME}#shared`, 303);
}

/** @param {string} name */
async function serve(name) {
  return (await caches.match(new URL(name, HOME), { cacheName: await cacheName })) ?? keep(name);
}

scope.oninstall = (event) => event.waitUntil(install());
scope.onactivate = (event) => event.waitUntil(activate());
scope.onfetch = (event) => {
  const { origin, pathname } = new URL(event.request.url);
  if (!(origin + pathname).startsWith(HOME)) return;
  const name = (origin + pathname).slice(HOME.length) || "index.html";
  if (name === "share" && event.request.method === "POST") event.respondWith(receiveShare(event));
  else if (Object.hasOwn(scope.RELEASE, name)) event.respondWith(serve(name));
};
scope.onmessage = (event) => {
  if (event.data === "take over") scope.skipWaiting();
  if (event.data === "shared files") {
    event.source?.postMessage(shared.splice(0));
    taken();
  }
};
