// The ways that files reach the page: chosen, dropped, pasted, or one of the examples.
import { find } from "./dom.js";

/** @param {FileSystemEntry} entry @returns {Promise<File[]>} */
async function filesUnder(entry) {
  if (entry.name.startsWith(".")) return [];
  if (entry.isFile) {
    /** @type {File} */
    const file = await new Promise((resolve, reject) =>
      /** @type {FileSystemFileEntry} */ (entry).file(resolve, reject),
    );
    return [new File([file], entry.fullPath.slice(1))];
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  /** @type {() => Promise<FileSystemEntry[]>} */
  const next = () => new Promise((resolve, reject) => reader.readEntries(resolve, reject));
  const entries = [];
  for (let some = await next(); some.length; some = await next()) entries.push(...some);
  entries.sort((a, b) => a.name.localeCompare(b.name));
  return (await Promise.all(entries.map(filesUnder))).flat();
}

/** @param {DataTransfer} transfer */
async function dropped(transfer) {
  const items = [...transfer.items].map((item) => {
    const entry = item.webkitGetAsEntry();
    return entry?.isDirectory ? filesUnder(entry) : (item.getAsFile() ?? []);
  });
  return (await Promise.all(items)).flat();
}

/** @param {string} name */
async function example(name) {
  const response = await fetch(`examples/${name}`);
  if (!response.ok) throw new Error(`HTTP ${response.status}`);
  return [new File([await response.blob()], name)];
}

/** @param {(files: File[]) => void} add @param {(message: string) => void} complain */
export function listenForFiles(add, complain) {
  const chooser = find("#file");
  chooser.onchange = () => {
    add([...chooser.files]);
    chooser.value = "";
  };
  chooser.onchange(); // a file may have been chosen before this script arrived

  const folders = Object.assign(document.createElement("input"), { type: "file", webkitdirectory: true });
  find("#folder").onclick = () => folders.click();
  folders.onchange = () => {
    const files = [...(folders.files ?? [])].filter((file) => !file.webkitRelativePath.includes("/."));
    add(files.sort((a, b) => a.webkitRelativePath.localeCompare(b.webkitRelativePath)));
    folders.value = "";
  };

  document.onpaste = ({ clipboardData }) => add([...(clipboardData?.files ?? [])]);
  document.ondragover =
    document.ondragleave =
    document.ondrop =
      (event) => {
        event.preventDefault();
        document.body.classList.toggle("dragging", event.type === "dragover");
        if (event.type !== "drop" || !event.dataTransfer) return;
        const take = (/** @type {File[]} */ files) =>
          files.length ? add(files) : complain("There was no file in what you dropped.");
        dropped(event.dataTransfer).then(take, () => complain("That folder could not be read."));
      };
  for (const button of /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("[data-example]"))) {
    button.onclick = () =>
      example(button.dataset.example ?? "").then(add, () => complain("The example could not be downloaded."));
  }
}
