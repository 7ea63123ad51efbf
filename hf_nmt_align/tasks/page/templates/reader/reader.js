// The whole reader: it holds the user's choices, and lists the pairs that they call for.

import { Card } from "./card.js";
import { Corrections } from "./corrections.js";
import { element, fill } from "./dom.js";
import { legend } from "./legend.js";
import { ALL_PAIRS, filters, IN_ORDER, LEAST_CERTAIN_FIRST, orders, Toolbar, WORST_FIRST } from "./toolbar.js";

const CARDS_AT_ONCE = 25; // the rest follow in the background, so a long page answers at once

class Reader {
  constructor(root) {
    const { pairs, comparisons, kinds } = JSON.parse(root.querySelector(".data").textContent);
    Object.assign(this, { root, pairs, comparisons, kinds, cards: new Map() });
    this.comparing = comparisons[0]?.title;
    this.corrections = new Corrections(pairs, (pair) => {
      this.cards.get(pair)?.refresh();
      this.toolbar.refresh();
    });
    this.toolbar = new Toolbar(this);
    this.legend = element("div", { class: "legend" });
    this.list = element("div");
    root.querySelector(".plain").replaceWith(this.legend, this.toolbar.element, this.list);
    // On a page of its own, the keys work wherever the focus is. A notebook has its own undo.
    (root.classList.contains("whole-page") ? document : root).addEventListener("keydown", (event) => {
      if (!(this.isCorrecting && event.key === "z" && (event.ctrlKey || event.metaKey))) return;
      event.preventDefault();
      event.stopPropagation();
      this.undo();
    });
    this.setCorrecting(this.corrections.wereBegunHere);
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

  /** Take new values for any of `comparing`, `order` and `filter`, and show the pairs afresh. */
  choose(choices) {
    Object.assign(this, choices);
    const rank = orders(this)[this.order];
    const shown = this.pairs.filter(filters(this)[this.filter]).sort((one, other) => rank(one) - rank(other));
    this.toolbar.refresh();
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

// A notebook runs this script once for each output, and a reader that has started has no plain text left.
for (const plain of document.querySelectorAll(".nmt-align > .plain")) new Reader(plain.parentElement);
