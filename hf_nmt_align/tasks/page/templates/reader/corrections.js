// The user's corrections to a corpus. Work follows a pair's words, so it outlasts the page on which it was done.

import { rowOf, wordsKey } from "./files.js";
import { pharaoh } from "./links.js";
import { Store } from "./storage.js";

const FROM_FILE = "words:"; // starts the id of a work that a file brought to a page without its pair

/** The links that a pair has before any work. */
export const startOf = (pair) => pair.links.gold ?? pair.links.own;

export class Corrections {
  /** `corpus` is a key that all pages of one corpus share. `changed` is called with the pairs whose work changes. */
  constructor(pairs, corpus, changed) {
    Object.assign(this, { corpus, changed, store: new Store(), history: [] });
    this.pairs = this.withTheirWork(pairs.filter((pair) => !pair.error));
    for (const [id, pair] of this.pairs) {
      const work = this.store.get(id);
      if (work && !work.row) this.store.set(id, this.completed(pair, work));
    }
    // A tab that was asleep has missed its events.
    for (const event of ["storage", "focus", "pageshow"]) addEventListener(event, () => this.catchUp());
    addEventListener("beforeunload", (event) => !this.store.isLasting && this.history.length && event.preventDefault());
  }

  /** Return the pairs by the id of their work. That is not their own if a file brought it, or if a pair is repeated. */
  withTheirWork(pairs) {
    const stored = Map.groupBy(this.store.works, ([, { row }]) => row && wordsKey(row));
    const alike = (pair) => (stored.size && stored.get(wordsKey(rowOf(pair)))) || [];
    const preferences = [
      (pair) => alike(pair).flatMap(([id, { row }]) => (row.pair === pair.number ? [id] : [])),
      (pair) => [pair.id].filter((id) => this.store.get(id)),
      (pair) => alike(pair).flatMap(([id]) => (id.startsWith(FROM_FILE) ? [id] : [])),
      (pair) => [pair.id, `${pair.id}@${pair.number}`],
    ];
    const [byId, placed] = [new Map(), new Set()];
    for (const idsFor of preferences) {
      for (const pair of pairs.filter((one) => !placed.has(one))) {
        const ids = idsFor(pair).filter((id) => !byId.has(id));
        if (!ids.length) continue;
        if (!ids.includes(pair.id)) [pair.id] = ids;
        byId.set(pair.id, pair);
        placed.add(pair);
      }
    }
    return byId;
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
    const differs = (own, work) => own && !(own.done && pharaoh(own.links) === pharaoh(work.links));
    const clashes = ([id, work]) => differs(this.store.get(id), work);
    const refused = overrules ? [] : entries.filter(clashes);
    const own = this.works;
    const isNews = (entry) => clashes(entry) || !own.has(entry[0]);
    this.commit(entries.filter((entry) => !refused.includes(entry) && isNews(entry)));
    return refused.map(([, work]) => work);
  }

  /** Whether most of a file's pairs are not on this page, and others stand at their numbers. */
  seemForeign(works) {
    const rows = [...this.pairs.values()].map(rowOf);
    const [words, numbers] = [new Set(rows.map(wordsKey)), new Set(rows.map((row) => row.pair))];
    const absent = works.filter(({ row }) => !words.has(wordsKey(row)));
    return absent.filter(({ row }) => numbers.has(row.pair)).length > works.length - absent.length;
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
