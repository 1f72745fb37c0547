// A result in words. The sentences themselves are in the model's settings.

/** @typedef {import("../types.js").Result} Result */
/** @typedef {import("../types.js").Settings} Settings */

/** @param {number} seconds */
export const clock = (seconds) =>
  `${Math.floor(Math.round(seconds) / 60)}:${String(Math.round(seconds) % 60).padStart(2, "0")}`;

/** Never 0% or 100%. @param {number} share */
export const percent = (share) =>
  share < 0.001 ? "under 0.1%" : share > 0.999 ? "over 99.9%" : `${(100 * share).toFixed(1)}%`;

/** @param {string} sentence @param {Record<string, number>} values */
const filled = (sentence, values) => sentence.replace(/\{(\w+)\}/g, (_, name) => String(values[name]));

/** The verdict that one segment would get. @param {number} llr @param {Settings} settings */
export function bandOf(llr, { constants }) {
  const probability = 1 / (1 + Math.exp(-llr));
  return probability >= constants.ai_above ? "ai" : probability <= constants.human_below ? "human" : "uncertain";
}

/** How often the verdict was given in tests, and the reasons for doubt. @param {Result} result @param {Settings} settings */
export function notes({ verdict, llr, channel, reasons }, settings) {
  return [
    ...(llr !== null && settings.counts ? [filled(settings.words.counts, settings.counts[verdict])] : []),
    ...(channel ? [filled(settings.words.channel, { channel })] : []),
    ...reasons.map((reason) => settings.reasons[reason]),
  ];
}

/** The stretches that sound generated. @param {Result} result @param {Settings} settings */
export function flagged({ segments }, settings) {
  /** @type {number[][]} */
  const stretches = [];
  for (const { start, end } of segments.filter(({ llr }) => bandOf(llr, settings) === "ai")) {
    const last = stretches.at(-1);
    if (last && last[1] >= start) last[1] = end;
    else stretches.push([start, end]);
  }
  return stretches.map((stretch) => stretch.map(clock).join("–")).join(", ") || "none";
}

/** Control characters and direction marks spelt out, so that a name cannot pose as another. @param {string} text */
export const plain = (text) =>
  text.replace(
    /[\p{Cc}\p{Zl}\p{Zp}\u202a-\u202e\u2066-\u2069]/gu,
    (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
