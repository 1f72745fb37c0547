// Records from the microphone, with a level meter and a running verdict.
import { waveFile } from "../wave.js";
import { find } from "./dom.js";
import { clock } from "./words.js";

const LONGEST = 300; // seconds
const RUNNING = 30; // seconds that the running verdict looks back
const QUANTUM = 128; // samples in each message from the worklet
const RAW = { echoCancellation: false, noiseSuppression: false, autoGainControl: false, channelCount: 1 };

/** @param {boolean} on */
function showRecorder(on) {
  find("#recorder").hidden = !on;
  find("#ways").hidden = on;
  find(on ? "#stop" : "#record").focus();
}

/**
 * The recording once the user stops it, or nothing if they discard it. Rejects if there is no microphone to use.
 * @param {Promise<import("../detector.js").Detector>} loading
 */
export async function record(loading) {
  const stream = await navigator.mediaDevices.getUserMedia({ audio: RAW });
  const context = new AudioContext();
  /** @type {Float32Array<ArrayBuffer>[]} */
  const parts = [];
  const perSecond = context.sampleRate / QUANTUM;
  const lastSeconds = (/** @type {number} */ seconds) => parts.slice(-Math.ceil(seconds * perSecond));
  let live = true;

  async function keepJudging() {
    const detector = await loading;
    while (live) {
      const { verdict } = await detector.check(waveFile(lastSeconds(RUNNING), context.sampleRate, 1));
      const text =
        verdict && verdict !== "no_speech"
          ? `So far: ${detector.settings.verdicts[verdict].title}`
          : "Listening for speech…";
      if (live && find("#running").textContent !== text) find("#running").textContent = text;
      await new Promise((resolve) => setTimeout(resolve, 1500));
    }
  }

  try {
    await context.audioWorklet.addModule(new URL("tap.js", import.meta.url));
    const tap = new AudioWorkletNode(context, "tap");
    context.createMediaStreamSource(stream).connect(tap).connect(context.destination);
    showRecorder(true);
    keepJudging().catch(() => {}); // the page reports a failed download, and recording goes on
    const keep = await new Promise((resolve) => {
      find("#stop").onclick = stream.getTracks()[0].onended = () => resolve(true);
      find("#discard").onclick = () => resolve(false);
      tap.port.onmessage = ({ data }) => {
        if (parts.push(data) > LONGEST * perSecond) resolve(true);
        if (parts.length % 32) return;
        const peak = Math.max(...lastSeconds(0.1).map((part) => Math.max(...part)), 1e-3);
        find("#level").value = 20 * Math.log10(peak);
        find("#elapsed").textContent = `${clock(parts.length / perSecond)} of ${clock(LONGEST)}`;
      };
    });
    return keep
      ? new File([waveFile(parts, context.sampleRate, 1)], `Recording at ${new Date().toLocaleTimeString()}`)
      : undefined;
  } finally {
    live = false;
    for (const track of stream.getTracks()) track.stop();
    context.close();
    showRecorder(false);
  }
}
