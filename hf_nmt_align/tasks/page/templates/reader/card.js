// One pair on the page. A word is lit while it is pointed at or focused, and stays lit once it is pinned.

import { describeErrors, describeFindings, describeLinks, describeWord, figuresOf, namedFor } from "./captions.js";
import { button, element, fill } from "./dom.js";
import { heatMap } from "./heatmap.js";
import { drawLines, lineLayer } from "./lines.js";
import { compared, endsOf, linksOf, partnerIn, sameWord, toggled } from "./links.js";
import { Sentence } from "./sentence.js";

const LONG_TEXT = 100; // words; a longer pair gets two panes, side by side if there is room

export class Card {
  constructor(pair, reader) {
    Object.assign(this, { pair, reader, pointed: null, pinned: null, lines: lineLayer() });
    this.sentences = pair.sides.map((text, side) => new Sentence(text, side));
    this.isLong = pair.sides.some(({ words }) => words.length > LONG_TEXT);
    const change = () => reader.corrections.change(pair, { done: this.done.checked });
    this.done = element("input", { type: "checkbox", change });
    this.figures = element("span", { class: "figures" });
    this.text = element("div", { class: this.isLong ? "text long" : "text" }, this.lines);
    this.status = element("p", { class: "status", "aria-live": "polite" });
    this.errors = element("div", { class: "errors" });
    this.changed = element("span", { class: "changed" });
    this.resetting = button("Reset", () => reader.corrections.reset(pair));
    const done = element("label", { class: "done" }, this.done, "Done");
    const work = !pair.error && element("span", { class: "work" }, this.changed, this.resetting, done);
    const place = pair.place && element("bdi", { class: "figures" }, pair.place);
    const header = element("header", {}, element("h2", {}, `Pair ${pair.number}`), this.figures, place, work);
    const parts = [header, this.text, this.status, this.errors, pair.matrix && heatMap(pair)];
    this.element = element("article", { class: "pair", contentvisibilityautostatechange: () => this.draw() }, parts);
    const layout = new ResizeObserver(() => this.draw());
    this.sentences.forEach((sentence, side) => {
      this.text.append(sentence.element);
      this.listenTo(sentence, side);
      layout.observe(sentence.element);
    });
    this.refresh();
  }

  /** Show the links that the reader's mode calls for. */
  refresh() {
    const { pair, reader } = this;
    const { corrections } = reader;
    const comparison = reader.comparison?.id in pair.errors ? reader.comparison : undefined; // a row may lack its gold
    if (reader.isCorrecting) this.links = corrections.of(pair).links;
    else if (comparison) this.links = linksIn(pair, comparison);
    else this.links = pair.links.own;
    const classes = pair.sides.map(({ words }) => words.map(() => new Set(pair.error ? ["word", "linked"] : ["word"])));
    for (const { ends, verdict } of this.links) {
      for (const side of [0, 1]) classes[side][ends[side]].add("linked").add(verdict ?? "linked");
    }
    for (const { side, words, kind } of pair.marks) for (const index of words) classes[side][index].add(kind);
    this.sentences.forEach(({ words }, side) => {
      for (const [index, word] of words.entries()) word.className = [...classes[side][index]].join(" ");
    });
    this.showWork();
    fill(this.figures, figuresOf(pair, comparison, reader.kinds));
    fill(this.errors, [
      comparison && describeErrors(pair, this.links, comparison),
      describeFindings(pair, reader.kinds),
    ]);
    if (reader.isCorrecting && !this.isLong && !pair.error) fill(this.errors, describeLinks(pair, this.links));
    this.light();
  }

  /** Say whether the user has changed the pair, so that those links are never taken for the page's own. */
  showWork() {
    const { pair } = this;
    const { corrections, isCorrecting } = this.reader;
    const isChanged = corrections.isChanged(pair);
    const where = corrections.beganElsewhere(pair) ? " on another page" : "";
    fill(this.changed, isChanged && (isCorrecting ? `Changed${where}` : "Your changes are not shown"));
    this.resetting.hidden = !(isChanged && isCorrecting);
    this.done.checked = corrections.of(pair).done;
  }

  reset() {
    this.pointed = this.pinned = null;
    this.status.style.minHeight = "";
    this.refresh();
  }

  /** Let go of the lit word, unless the user has tapped something that works with it. */
  leaveFor({ target, pointerType }) {
    const keepsText = pointerType === "mouse" || this.reader.isCorrecting; // a scroll bar, or a near miss
    const isInText = this.text.contains(target) && (keepsText || target.matches(".word"));
    if (!this.lit || isInText || this.status.contains(target)) return;
    this.pointed = this.pinned = null;
    this.light();
  }

  get lit() {
    return this.pinned ?? this.pointed;
  }

  /** The lit word's partners, and the words that its label rests on. */
  get related() {
    const { lit } = this;
    if (!lit) return [];
    const partners = linksOf(this.links, lit).map((link) => partnerIn(link, lit));
    return this.reader.isCorrecting ? partners : [...namedFor(this.pair, lit), ...partners];
  }

  light() {
    const { lit, reader, related, status } = this;
    for (const word of this.text.querySelectorAll(".lit, [aria-pressed]")) {
      word.classList.remove("lit");
      word.removeAttribute("aria-pressed");
    }
    for (const word of lit ? [lit, ...related] : []) this.wordAt(word).classList.add("lit");
    if (this.pinned && this.isArmed) this.wordAt(this.pinned).setAttribute("aria-pressed", true);
    const across = related.find((word) => word.side !== lit.side);
    if (across) this.sentences[across.side].reveal(across.index);
    const toggle = reader.isCorrecting && this.pinned && ((ends, sure) => this.toggleByButton(ends, sure));
    const options = { comparison: reader.comparison, kinds: reader.kinds, toggle };
    fill(status, lit && !this.pair.error && describeWord(this.pair, lit, this.links, options));
    // A caption that shrank would move the page, and so the word under the pointer, and so the caption again.
    if (lit) status.style.minHeight = `${status.offsetHeight}px`;
    this.draw();
  }

  /** Draw every link between two single lines that run the same way. Elsewhere they would tangle, so draw the lit. */
  draw() {
    if (this.isLong || !this.text.checkVisibility({ contentVisibilityAuto: true })) return;
    const isFlat = this.sentences.every((one) => one.isOneLine && one.forward === this.sentences[0].forward);
    const lit = this.lit && !this.sentences.some((one) => one.scrolls) ? linksOf(this.links, this.lit) : [];
    this.text.classList.toggle("flat", isFlat);
    this.text.classList.toggle("pointing", Boolean(this.lit));
    drawLines(this.lines, this.sentences, isFlat ? this.links : lit, lit);
  }

  wordAt({ side, index }) {
    return this.sentences[side].words[index];
  }

  listenTo(sentence, side) {
    const on = (name, action) =>
      sentence.element.addEventListener(name, (event) => {
        const index = sentence.words.indexOf(event.target);
        if (index >= 0) action({ side, index }, event);
      });
    for (const name of ["mouseover", "focusin"]) on(name, (word) => this.point(word));
    for (const name of ["mouseout", "focusout"]) on(name, () => this.point(null));
    on("focusin", (word) => sentence.enterAt(word.index));
    on("mousedown", (_, event) => event.shiftKey && this.reader.isCorrecting && event.preventDefault()); // no selecting
    on("click", (word, event) => this.choose(word, event.shiftKey));
    on("keydown", (word, event) => {
      if (event.ctrlKey || event.metaKey || event.altKey || !this.press(word, event)) return;
      event.preventDefault();
      event.stopPropagation(); // a notebook has its own use for every key
    });
  }

  point(word) {
    this.pointed = word;
    if (!this.pinned) this.light();
  }

  pin(word) {
    Object.assign(this, { pinned: word, isArmed: true });
    this.light();
    if (!word) return;
    const isOffScreen = (box) => box.top < 0 || box.bottom > innerHeight;
    const wanted = [this.status, ...this.related.map((one) => this.wordAt(one))];
    if (!wanted.some((one) => isOffScreen(one.getBoundingClientRect()))) return;
    for (const part of [this.status, this.text]) part.scrollIntoView({ block: "nearest" });
  }

  /** Pin a word, or let go of it. While correcting, a word across from the pinned one is linked or unlinked instead. */
  choose(word, isPossible) {
    const pinned = this.isArmed ? this.pinned : null;
    if (this.reader.isCorrecting && pinned?.side === 1 - word.side) {
      [this.pinned, this.pointed] = [null, word]; // or the click that starts the next link would add to this one
      this.correct(toggled(this.links, endsOf(pinned, word), !isPossible));
    } else this.pin(sameWord(pinned, word) ? null : word);
  }

  toggleByButton(ends, sure) {
    this.isArmed = false; // its buttons stay, but the next click starts afresh and makes no link
    this.correct(toggled(this.links, ends, sure));
    this.wordAt(this.pinned).focus({ preventScroll: true }); // the button that had the focus is gone
  }

  correct(links) {
    if (!this.pair.error) this.reader.corrections.change(this.pair, { links });
  }

  /** Act on a key, and return whether it has a meaning here. */
  press(word, { key, shiftKey }) {
    const own = linksOf(this.links, word);
    const index = this.sentences[word.side].step(word.index, key);
    if (index !== undefined) this.moveTo({ ...word, index });
    else if (key === (word.side ? "ArrowUp" : "ArrowDown")) this.moveTo(own.length ? partnerIn(own[0], word) : word);
    else if (key === "Enter" || key === " ") this.choose(word, shiftKey);
    else if (key === "Escape") this.pin(null);
    else if (this.reader.isCorrecting && (key === "Delete" || key === "Backspace")) {
      const unwanted = linksOf(this.links, this.pinned ?? word);
      this.correct(this.links.filter((link) => !unwanted.includes(link)));
    } else return false;
    return true;
  }

  moveTo(word) {
    if (!this.reader.isCorrecting) this.pinned = null;
    this.wordAt(word).focus();
    this.point(word);
  }
}

const linksIn = ({ links }, { system, reference }) => compared(links[system], links[reference], reference === "gold");
