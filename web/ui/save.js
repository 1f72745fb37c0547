// Results as files, in the forms that earwitness/saving.py writes.
import { sha256 } from "../detector.js";
import { flagged, notes, plain } from "./words.js";

/** @typedef {import("../types.js").Result} Result */
/** @typedef {import("../types.js").Settings} Settings */

const COLUMNS =
  "path verdict llr probability reasons duration speech_duration channel codec sample_rate bandwidth sha256 model model_sha256 error".split(
    " ",
  );
const HASHED_BYTES = 250e6; // the browser hashes a file only in one piece

/** @param {unknown} value */
function cell(value) {
  if (typeof value === "number") return value;
  const text = Array.isArray(value) ? value.join(" ") : String(value ?? "");
  // A spreadsheet would run text that starts like a formula.
  return `"${/^\s*[=+\-@]/.test(text) ? "'" : ""}${plain(text).replaceAll('"', '""')}"`;
}

/** @param {string} template @param {Record<string, unknown>} fields */
const fill = (template, fields) =>
  template.replace(/\$(\w+)/g, (_, name) =>
    plain(String(fields[name] ?? "none")).replace(/[&<>"']/g, (mark) => `&#${mark.charCodeAt(0)};`),
  );

/** @param {string} word */
const quoted = (word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'"'"'`)}'`);

/** @type {Record<string, (results: Result[], settings: Settings) => string | Promise<string>>} */
const FORMATS = {
  jsonl: (results) => results.map((result) => `${JSON.stringify(result)}\n`).join(""),
  csv(results) {
    const rows = results.map((result) => COLUMNS.map((column) => result[/** @type {keyof Result} */ (column)]));
    return `\ufeff${[COLUMNS, ...rows].map((row) => `${row.map(cell).join(",")}\r\n`).join("")}`;
  },
  async html(results, settings) {
    const response = await fetch(new URL("../report.html", import.meta.url));
    const [head, answered, failed, tail] = (await response.text()).split("<!-- part -->");
    const items = results.map((result) => {
      if (result.error) return fill(failed, { ...result });
      const { title, meaning } = settings.verdicts[result.verdict];
      const command = ["earwitness", "check", "--model", result.model, "--", result.path].map(quoted).join(" ");
      const sentences = [meaning, ...notes(result, settings)].join(" ");
      return fill(answered, { ...result, title, sentences, flagged: flagged(result, settings), command });
    });
    return fill(head, settings.words) + items.join("") + tail;
  },
};

/** @param {{file: File, result: Result}[]} checked @param {string} format @param {Settings} settings */
export async function save(checked, format, settings) {
  for (const { file, result } of checked) {
    if (result.error || file.size > HASHED_BYTES) continue;
    // A file that has since been moved has no hash, and the rest of its result is still saved.
    result.sha256 ??= await file
      .arrayBuffer()
      .then(sha256)
      .catch(() => undefined);
  }
  const text = await FORMATS[format](
    checked.map(({ result }) => result),
    settings,
  );
  const href = URL.createObjectURL(new Blob([text]));
  Object.assign(document.createElement("a"), { href, download: `earwitness.${format}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
