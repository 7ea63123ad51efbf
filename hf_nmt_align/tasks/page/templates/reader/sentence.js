// One side of a pair, as running text in which each word can be pointed at.

import { element, fill } from "./dom.js";
import { SIDES } from "./links.js";

export class Sentence {
  constructor({ words, gaps, direction }, side) {
    this.forward = direction === "rtl" ? -1 : 1;
    this.words = words.map((word) => element("span", { class: "word", role: "button", tabindex: -1 }, word));
    const attributes = { class: `sentence ${SIDES[side]}`, dir: direction, role: "group", "aria-label": SIDES[side] };
    this.element = element("div", attributes);
    fill(
      this.element,
      gaps.map((gap, k) => [gap, this.words[k]]),
    );
    if (!words.length) this.element.append(element("i", { class: "absent" }, `The ${SIDES[side]} is missing.`));
    this.enterAt(0);
  }

  /** Make Tab stop at this word only, so that one press passes over the sentence. */
  enterAt(index) {
    this.entry?.setAttribute("tabindex", -1);
    this.entry = this.words[index];
    this.entry?.setAttribute("tabindex", 0);
  }

  /** Return the index of the word that a key leads to along the sentence, if it is such a key. */
  step(index, key) {
    const last = this.words.length - 1;
    const next = { ArrowRight: index + this.forward, ArrowLeft: index - this.forward, Home: 0, End: last }[key];
    return next === undefined ? undefined : Math.min(Math.max(next, 0), last);
  }

  get isOneLine() {
    return this.element.clientHeight < 1.5 * Number.parseFloat(getComputedStyle(this.element).lineHeight);
  }

  get scrolls() {
    return this.element.scrollHeight > this.element.clientHeight + 1;
  }

  /** Scroll a long text's own pane to a word. The page must stay still, or the pointer would land on another word. */
  reveal(index) {
    const [pane, word] = [this.element, this.words[index]].map((one) => one.getBoundingClientRect());
    if (word.top < pane.top || word.bottom > pane.bottom) {
      this.element.scrollTop += word.top - pane.top - pane.height / 2;
    }
  }
}
