// Copies what the page needs from the pinned npm packages into web/vendor, so that installing needs no Node.
import { copyFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { decoder } from "@audio/decode-amr";
import { build } from "esbuild";

const VENDOR = "web/vendor";
const BUNDLES = {
  "mediabunny.js":
    'export { ADTS, BlobSource, EncodedPacketSink, FLAC, Input, MATROSKA, MP3, MP4, OGG, QTFF, WEBM } from "mediabunny";',
  "opus.js": 'export { OpusDecoder } from "opus-decoder";',
  "amr.js": 'export { decoder } from "@audio/decode-amr";',
};
const COPIES = {
  "onnxruntime.js": "onnxruntime-web/dist/ort.wasm.bundle.min.mjs",
  "ort-wasm-simd-threaded.wasm": "onnxruntime-web/dist/ort-wasm-simd-threaded.wasm",
  "LICENSE-mediabunny.txt": "mediabunny/LICENSE",
  "LICENSE-decode-amr.txt": "@audio/decode-amr/LICENSE",
};

rmSync(VENDOR, { recursive: true, force: true });
mkdirSync(VENDOR);
for (const [name, from] of Object.entries(COPIES)) {
  copyFileSync(`node_modules/${from}`, `${VENDOR}/${name}`);
}
for (const [name, contents] of Object.entries(BUNDLES)) {
  await build({
    stdin: { contents, resolveDir: "." },
    outfile: `${VENDOR}/${name}`,
    bundle: true,
    minify: true,
    format: "esm",
    external: ["node:*"],
  });
  writeFileSync(`${VENDOR}/${name.replace(".js", ".d.ts")}`, `${contents}\n`);
}
writeFileSync(`${VENDOR}/onnxruntime.d.ts`, 'export * from "onnxruntime-web";\n');

// Python decodes AMR with the page's own WebAssembly, so take it out of its wrapper, with the names of its exports.
const instantiate = WebAssembly.instantiate;
WebAssembly.instantiate = (bytes, imports) => {
  writeFileSync("earwitness/vendor/amr.wasm", bytes);
  return instantiate(bytes, imports);
};
await decoder();
const wrapper = readFileSync("node_modules/@audio/decode-amr/src/amr.wasm.js", "utf8");
const names = [...wrapper.matchAll(/Module\["_(\w+)"\]=wasmExports\["(\w+)"\]/g)].map(([, name, short]) => [
  name,
  short,
]);
names.push(["memory", wrapper.match(/wasmMemory=wasmExports\["(\w+)"\]/)[1]]);
names.push(["start", wrapper.match(/function initRuntime\(\).*?wasmExports\["(\w+)"\]/)[1]]);
writeFileSync("earwitness/vendor/amr.json", `${JSON.stringify(Object.fromEntries(names))}\n`);
