// The whole reader: it holds the user's choices, and lists the pairs that they call for.

import { Card } from "./card.js";
import { Corrections } from "./corrections.js";
import { element, fill } from "./dom.js";
import { legend } from "./legend.js";
import { Progress } from "./progress.js";
import { ALL_PAIRS, filters, IN_ORDER, LEAST_CERTAIN_FIRST, orders, Toolbar, WORST_FIRST } from "./toolbar.js";

const CARDS_AT_ONCE = 25; // the rest follow in the background, so a long page answers at once

class Reader {
  constructor(root) {
    const { corpus, downloaded, ...data } = JSON.parse(root.querySelector(".data").textContent);
    Object.assign(this, data, { root, cards: new Map(), comparing: data.comparisons[0]?.title });
    this.allMarks = new Map(this.pairs.map((pair) => [pair, pair.marks]));
    this.criteria = [...new Set(this.pairs.flatMap(({ marks }) => marks.map((mark) => mark.criterion)))].filter(
      Boolean,
    );
    root.classList.toggle("explaining", this.criteria.length > 0);
    this.corrections = new Corrections(this.pairs, corpus, (pairs) => {
      for (const pair of pairs) this.cards.get(pair)?.refresh();
      this.toolbar.refresh();
      this.progress.refresh();
    });
    this.toolbar = new Toolbar(this);
    this.progress = new Progress(this);
    this.legend = element("div", { class: "legend" });
    this.list = element("div");
    root.querySelector(".plain").replaceWith(this.legend, this.toolbar.element, this.progress.element, this.list);
    this.listen();
    this.setCorrecting(this.corrections.wereBegunHere || downloaded.length > 0);
    if (downloaded.length) this.progress.open(downloaded.map((row) => JSON.stringify(row)).join("\n"));
  }

  listen() {
    // On a page of its own, the keys work wherever the focus is. A notebook has its own undo.
    (this.root.classList.contains("whole-page") ? document : this.root).addEventListener("keydown", (event) => {
      if (!(this.isCorrecting && isUndo(event))) return;
      event.preventDefault();
      event.stopPropagation();
      this.undo();
    });
    // A finger that scrolls gives no such event, and one that taps plain text may give no click.
    document.addEventListener("pointerup", (event) => {
      for (const card of this.cards.values()) card.leaveFor(event);
    });
  }

  get chosenComparison() {
    return this.comparisons.find((one) => one.title === this.comparing);
  }

  get comparison() {
    return this.isCorrecting ? undefined : this.chosenComparison;
  }

  setCorrecting(isCorrecting) {
    this.isCorrecting = isCorrecting;
    this.root.classList.toggle("correcting", isCorrecting);
    const order = isCorrecting && !this.chosenComparison ? LEAST_CERTAIN_FIRST : WORST_FIRST;
    this.choose({ order: order in orders(this) ? order : IN_ORDER, filter: ALL_PAIRS });
  }

  /** Take new values for any of `comparing`, `criterion`, `order` and `filter`, and show the pairs afresh. */
  choose(choices) {
    Object.assign(this, choices);
    for (const [pair, marks] of this.allMarks) {
      pair.marks = marks.filter(({ criterion }) => !criterion || criterion === this.criterion);
    }
    const rank = orders(this)[this.order];
    const chosen = this.pairs.filter((pair) => pair.worst_in?.includes(this.chosenComparison.id) ?? true);
    const shown = chosen.filter(filters(this)[this.filter]).sort((one, other) => rank(one) - rank(other));
    this.toolbar.refresh();
    this.progress.refresh();
    fill(this.legend, legend(this));
    fill(this.list, !shown.length && element("p", {}, "There is no such pair."));
    clearTimeout(this.timer);
    this.append(shown);
  }

  append(waiting) {
    for (const pair of waiting.splice(0, CARDS_AT_ONCE)) {
      const card = this.cards.get(pair) ?? new Card(pair, this);
      if (this.cards.has(pair)) card.reset();
      this.cards.set(pair, card);
      this.list.append(card.element);
      requestAnimationFrame(() => card.draw()); // its words have no places until it has been laid out
    }
    if (waiting.length) this.timer = setTimeout(() => this.append(waiting));
  }

  undo() {
    this.cards.get(this.corrections.undo())?.element.scrollIntoView({ block: "nearest" });
  }
}

/** Whether it is Ctrl+Z. On a layout with no Latin letters, the key's place decides. */
function isUndo({ key, code, ctrlKey, metaKey, shiftKey, altKey }) {
  const isZ = /^[!-~]$/.test(key) ? key.toLowerCase() === "z" : code === "KeyZ";
  return isZ && (ctrlKey || metaKey) && !shiftKey && !altKey;
}

// A notebook runs this script once for each output, and a reader that has started has no plain text left.
for (const plain of document.querySelectorAll(".nmt-align > .plain")) new Reader(plain.parentElement);
