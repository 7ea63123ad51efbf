// The user's corrections to a corpus. Work follows a pair's words, so it outlasts the page on which it was done.

import { rowOf, wordsKey } from "./files.js";
import { pharaoh } from "./links.js";
import { Store } from "./storage.js";

const FROM_FILE = "words:"; // starts the id of a work that came from a file, until a page with its pair is opened

/** The links that a pair has before any work. */
export const startOf = (pair) => pair.links.gold ?? pair.links.own;

export class Corrections {
  /** `corpus` is a key that all pages of one corpus share. `changed` is called with the pairs whose work changes. */
  constructor(pairs, corpus, changed) {
    this.pairs = new Map(pairs.filter((pair) => !pair.error).map((pair) => [pair.id, pair]));
    Object.assign(this, { corpus, changed, store: new Store(), history: [] });
    this.claimWork();
    // A tab that was asleep has missed its events.
    for (const event of ["storage", "focus", "pageshow"]) addEventListener(event, () => this.catchUp());
    addEventListener("beforeunload", (event) => !this.store.isLasting && this.history.length && event.preventDefault());
  }

  /** Give this page's pairs the work that a file brought, and complete any that has no text yet. */
  claimWork() {
    const { store } = this;
    for (const [id, pair] of store.works.size ? this.pairs : []) {
      const waiting = FROM_FILE + wordsKey(rowOf(pair));
      if (!store.get(id) && store.get(waiting)) {
        store.set(id, store.get(waiting));
        if (store.isLasting) store.set(waiting, undefined);
      }
      if (store.get(id) && !store.get(id).row) store.set(id, this.completed(pair, store.get(id)));
    }
  }

  completed(pair, work) {
    return { shown: pharaoh(pair.links.own), row: rowOf(pair), corpus: this.corpus, ...work };
  }

  /** Take in other tabs' changes. Going back to what this tab had before would lose them, so that is forgotten. */
  catchUp() {
    const ids = new Set(this.store.reload());
    if (!ids.size) return;
    this.history = this.history.map((step) => step.filter(([id]) => !ids.has(id))).filter((step) => step.length);
    this.announce(ids);
  }

  announce(ids) {
    this.changed([...ids].map((id) => this.pairs.get(id)).filter(Boolean));
  }

  /** Whether some work was done on this page's links. */
  get wereBegunHere() {
    return [...this.pairs].some(([id, pair]) => this.store.get(id)?.shown === pharaoh(pair.links.own));
  }

  /** Return the pair's current `links`, and whether it is `done`. */
  of(pair) {
    return this.store.get(pair.id) ?? { links: startOf(pair), done: false };
  }

  isChanged(pair) {
    return pharaoh(this.of(pair).links) !== pharaoh(startOf(pair));
  }

  /** Whether the work began from other links than this page's, such as another model's. */
  beganElsewhere(pair) {
    const { start, shown } = this.of(pair);
    return this.isChanged(pair) && (start ?? shown) !== pharaoh(startOf(pair));
  }

  /** Return all work on this corpus by its id: on this page's pairs, and on those that only other pages have. */
  get works() {
    const byCorpus = Map.groupBy(this.store.works, ([, work]) => work.corpus);
    const own = [...byCorpus].flatMap(([corpus, entries]) => {
      // A page of only a part of the corpus has another key. It is known by sharing most of its pairs, or of the work.
      const here = entries.filter(([id]) => this.pairs.has(id));
      const isSame = corpus === this.corpus || 2 * here.length > Math.min(entries.length, this.pairs.size);
      return isSame ? entries.filter(([, work]) => work.row) : here;
    });
    return new Map(own);
  }

  /** Return the works that are done. A pair of this page has the number that it has here. */
  get done() {
    const done = [...this.works].filter(([, work]) => work.done);
    return done.map(([id, work]) => (this.pairs.has(id) ? { ...work, row: rowOf(this.pairs.get(id)) } : work));
  }

  change(pair, changes) {
    this.catchUp();
    const work = this.store.get(pair.id) ?? { ...this.of(pair), start: pharaoh(startOf(pair)) };
    this.commit([[pair.id, this.completed(pair, { ...work, ...changes })]]);
  }

  reset(pair) {
    this.catchUp();
    this.commit([[pair.id, undefined]]);
  }

  /**
   * Take in the works of a file, and return those that were not taken because this browser has other work on their pair.
   * With `overrules`, they are taken all the same.
   */
  merge(works, overrules = false) {
    this.catchUp();
    const entries = works.map(this.idFinder()).map((id, k) => [id, { corpus: this.corpus, ...works[k] }]);
    const clashes = ([id, work]) => this.store.get(id) && pharaoh(this.store.get(id).links) !== pharaoh(work.links);
    const refused = overrules ? [] : entries.filter(clashes);
    const isNews = ([id, work]) => !this.store.get(id)?.done || clashes([id, work]) || !this.works.has(id);
    this.commit(entries.filter((entry) => !refused.includes(entry) && isNews(entry)));
    return refused.map(([, work]) => work);
  }

  /** Return a function that gives the id for a work from a file: that of a pair with its words, and if it can, its number. */
  idFinder() {
    const rows = new Map([...this.store.works].filter(([, { row }]) => row).map(([id, { row }]) => [id, row]));
    for (const [id, pair] of this.pairs) rows.set(id, rowOf(pair));
    const byWords = Map.groupBy(rows, ([, row]) => wordsKey(row));
    const taken = new Set();
    return ({ row }) => {
      const free = (byWords.get(wordsKey(row)) ?? []).filter(([id]) => !taken.has(id));
      const found = free.find(([, other]) => other.pair === row.pair) ?? free[0];
      const first = FROM_FILE + wordsKey(row);
      const id = found?.[0] ?? (taken.has(first) ? `${first}${row.pair}` : first);
      taken.add(id);
      return id;
    };
  }

  /** Store some [id, work] as one step that can be undone. */
  commit(entries) {
    if (entries.length) this.history.push(entries.map(([id]) => [id, this.store.get(id)]));
    this.write(entries);
  }

  write(entries) {
    for (const [id, work] of entries) this.store.set(id, work);
    this.announce(entries.map(([id]) => id));
  }

  /** Take back the last step, and return a pair that it changed. */
  undo() {
    this.catchUp();
    const step = this.history.pop() ?? [];
    this.write(step);
    return this.pairs.get(step[0]?.[0]);
  }
}
