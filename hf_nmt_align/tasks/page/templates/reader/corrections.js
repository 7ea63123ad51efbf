// The user's corrections, which are kept in the browser's storage, can be undone, and download as gold links.

import { element } from "./dom.js";
import { pharaoh } from "./links.js";

const STORAGE_PREFIX = "hf-nmt-align:1:"; // the number is the version of the stored {links, done, shown}

export class Corrections {
  /** `changed` is called with each pair whose work changes. */
  constructor(pairs, changed) {
    Object.assign(this, { pairs, changed, work: new Map(), history: [], areStored: true });
    for (const pair of pairs) this.load(pair);
    addEventListener("storage", ({ key }) => {
      // Another tab has changed a pair, and the next change here must not overwrite that.
      for (const pair of pairs.filter(({ id }) => STORAGE_PREFIX + id === key)) {
        this.load(pair);
        changed(pair);
      }
    });
  }

  /** Whether some work was done on this page's links. Work follows the words, so it may come from another page. */
  get wereBegunHere() {
    return [...this.work].some(([pair, { shown }]) => shown === pharaoh(pair.links.own));
  }

  /** Return the pair's current `links`, and whether it is `done`. */
  of(pair) {
    return this.work.get(pair) ?? { links: pair.links.gold ?? pair.links.own, done: false };
  }

  get done() {
    return this.pairs.filter((pair) => this.of(pair).done);
  }

  change(pair, changes) {
    this.history.push([pair, this.work.get(pair)]);
    this.store(pair, { ...this.of(pair), ...changes, shown: pharaoh(pair.links.own) });
  }

  /** Take back the last change, and return its pair. */
  undo() {
    if (this.history.length) this.load(this.history.at(-1)[0]); // another tab's event may still be on its way
    const last = this.history.pop();
    if (last) this.store(...last);
    return last?.[0];
  }

  /** Save the pairs that are done as JSON lines. `links` keeps the aligner's own, so that it can be scored. */
  download() {
    const lines = this.done.map((pair) => {
      const [source, target] = pair.sides;
      const row = { pair: pair.number, source: textOf(source), target: textOf(target) };
      const words = { source_words: source.words, target_words: target.words };
      const links = { links: pharaoh(pair.links.own), gold_links: pharaoh(this.of(pair).links) };
      return `${JSON.stringify({ ...row, ...words, ...links })}\n`;
    });
    const href = URL.createObjectURL(new Blob(lines, { type: "application/jsonl" }));
    element("a", { href, download: "corrected.jsonl" }).click();
  }

  load(pair) {
    this.withStorage((storage) => {
      const stored = storage.getItem(STORAGE_PREFIX + pair.id);
      if (!this.areStored || stored === (JSON.stringify(this.work.get(pair)) ?? null)) return;
      // Going back to what this tab had before would also take back all that the other tab has done.
      this.history = this.history.filter(([other]) => other !== pair);
      if (stored) this.work.set(pair, JSON.parse(stored));
      else this.work.delete(pair);
    });
  }

  store(pair, work) {
    const key = STORAGE_PREFIX + pair.id;
    if (work) this.work.set(pair, work);
    else this.work.delete(pair);
    this.withStorage((storage) => (work ? storage.setItem(key, JSON.stringify(work)) : storage.removeItem(key)));
    this.changed(pair);
  }

  withStorage(action) {
    try {
      action(localStorage);
    } catch {
      this.areStored = false; // a notebook's sandbox or a full storage; the toolbar then says so
    }
  }
}

const textOf = ({ words, gaps }) => gaps.map((gap, k) => gap + (words[k] ?? "")).join("");
