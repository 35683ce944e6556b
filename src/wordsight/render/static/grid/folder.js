// The images of an uploaded run, from a folder that the reviewer chooses in the browser.

import { counted, thousands } from "../page.js";
import { previewOf, request } from "../request.js";

const partsOf = (path) => path.normalize().split(/[\\/]/).reverse();

export class Folder {
  #files = new Map(); // by name
  #wanted = {}; // row number -> [path, hash] of each of its images
  #previews = new Map();

  constructor(review) {
    this.review = review;
  }

  // Returns what to tell the reviewer; nothing if every image has a file of its name.
  async choose(files) {
    this.#files = Map.groupBy(files, (file) => file.name.normalize());
    this.#previews.clear();
    this.#wanted = await request("GET", `/review/${this.review}/files`);
    const paths = [...new Set(Object.values(this.#wanted).flat().map(([path]) => path))];
    const missing = paths.filter((path) => !this.#files.has(partsOf(path)[0]));
    if (!missing.length) return "";
    const share = missing.length === paths.length ? "all" : `${thousands(missing.length)} of`;
    return `That folder lacks ${share} the ${counted(paths.length, "image")}, such as ${missing[0]}.`;
  }

  // Fails, saying why, unless a file is byte for byte what the models saw.
  preview(number, place, side = 320) {
    const [path, sha256] = this.#wanted[number]?.[place] ?? [];
    if (!sha256) return Promise.reject(new Error("Image not loaded"));
    const key = `${sha256} ${side}`;
    if (!this.#previews.has(key)) this.#previews.set(key, this.#find(partsOf(path), sha256, side));
    return this.#previews.get(key);
  }

  async #find(parts, sha256, side) {
    const likeness = (file) => partsOf(file.webkitRelativePath).filter((part, n) => part === parts[n]).length;
    const namesakes = (this.#files.get(parts[0]) ?? []).toSorted((a, b) => likeness(b) - likeness(a));
    let failure = new Error("it is not in that folder");
    for (const file of namesakes) {
      try {
        return await previewOf(file, sha256, side);
      } catch (error) {
        failure = error;
      }
    }
    throw failure;
  }
}
