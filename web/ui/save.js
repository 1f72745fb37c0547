// Results as files, in the forms that earwitness/saving.py writes.
import { sha256 } from "../detector.js";
import { flagged, notes, plain } from "./words.js";

/** @typedef {import("../types.js").Result} Result */
/** @typedef {{file: File, result: Result, settings: import("../types.js").Settings}} Checked */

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

/** @type {Record<string, (checked: Checked[]) => string | Promise<string>>} */
const FORMATS = {
  jsonl: (checked) => checked.map(({ result }) => `${JSON.stringify(result)}\n`).join(""),
  csv(checked) {
    const rows = checked.map(({ result }) => COLUMNS.map((column) => result[/** @type {keyof Result} */ (column)]));
    return `\ufeff${[COLUMNS, ...rows].map((row) => `${row.map(cell).join(",")}\r\n`).join("")}`;
  },
  async html(checked) {
    const response = await fetch(new URL("../report.html", import.meta.url));
    const [head, answered, failed, tail] = (await response.text()).split("<!-- part -->");
    const items = checked.map(({ result, settings }) => {
      if (result.error) return fill(failed, { ...result });
      const { title, meaning } = settings.verdicts[result.verdict];
      const command = ["earwitness", "check", "--model", result.model, "--", result.path].map(quoted).join(" ");
      const sentences = [meaning, ...notes(result, settings)].join(" ");
      return fill(answered, {
        ...result,
        subject: settings.subject,
        title,
        sentences,
        flagged: flagged(result, settings),
        command,
      });
    });
    const ofEachModel = (/** @type {string} */ name) =>
      [...new Set(checked.map(({ settings }) => settings.words[name]))].join(" ");
    return fill(head, { advice: ofEachModel("advice"), limits: ofEachModel("limits") }) + items.join("") + tail;
  },
};

/** @param {Checked[]} checked @param {string} format */
export async function save(checked, format) {
  for (const { file, result } of checked) {
    if (result.error || file.size > HASHED_BYTES) continue;
    // A file that has since been moved has no hash, and the rest of its result is still saved.
    result.sha256 ??= await file
      .arrayBuffer()
      .then(sha256)
      .catch(() => undefined);
  }
  const text = await FORMATS[format](checked);
  const href = URL.createObjectURL(new Blob([text]));
  Object.assign(document.createElement("a"), { href, download: `earwitness.${format}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
