// Keep the work on each pair in the browser's storage, which all tabs share. If that fails, keep it in memory.
//
// A work is {links, done, shown, start, row, corpus}: the user's links, whether they are done, the aligner's links that
// were shown, the links that the work began from, the pair's text, and the key of its corpus. The last three may be absent.

const STORAGE_PREFIX = "hf-nmt-align:1:"; // the number is the version of a work

export class Store {
  constructor() {
    Object.assign(this, { works: new Map(), texts: new Map(), isLasting: true });
    this.reload();
  }

  get(id) {
    return this.works.get(id);
  }

  /** Save a work, or delete it if there is none. */
  set(id, work) {
    const [key, text] = [STORAGE_PREFIX + id, work && JSON.stringify(work)];
    this.remember(id, text);
    this.attempt((storage) => (work ? storage.setItem(key, text) : storage.removeItem(key)));
    if (!this.isLasting) this.unsaved.add(id);
  }

  /** Take in what other tabs have saved, and return the ids of the works that they changed. */
  reload() {
    this.unsaved ??= new Set();
    const changed = [];
    this.attempt((storage) => {
      const keys = Object.keys(storage).filter((key) => key.startsWith(STORAGE_PREFIX));
      for (const id of new Set([...this.texts.keys(), ...keys.map((key) => key.slice(STORAGE_PREFIX.length))])) {
        const text = storage.getItem(STORAGE_PREFIX + id) ?? undefined;
        if (text === this.texts.get(id) || this.unsaved.has(id)) continue;
        this.remember(id, text);
        changed.push(id);
      }
    });
    return changed;
  }

  remember(id, text) {
    this.texts.set(id, text);
    const work = parsedWork(text);
    if (work) this.works.set(id, work);
    else this.works.delete(id);
  }

  attempt(action) {
    try {
      action(localStorage);
    } catch {
      this.isLasting = false; // a notebook's sandbox or a full storage; the toolbar then says so
    }
  }
}

function parsedWork(text) {
  try {
    const work = JSON.parse(text);
    return Array.isArray(work.links) ? work : undefined;
  } catch {
    return undefined;
  }
}
