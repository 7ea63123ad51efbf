// Say how to use the page, and what its lines and marks mean.

import { countOf } from "./captions.js";
import { counted, element } from "./dom.js";

const READING =
  "Point at a word to see its partners, and click or tap to pin them. " +
  "Keys: Tab enters a sentence, ← and → move along it, ↑ and ↓ go to the partner, and Enter pins.";
const CORRECTING =
  "Click a word, then a word of the other sentence, to link or unlink them. Hold Shift for a possible link. " +
  "Enter does the same as a click, Delete unlinks a word, and Ctrl+Z undoes. " +
  "Tick Done when a pair is right: only those pairs are downloaded.";

export function legend({ pairs, comparison, kinds, isCorrecting }) {
  const sample = (kind, text) => element("span", { class: `word linked ${kind}` }, text);
  const verdicts = Object.entries(comparison?.verdicts ?? {}).map(([verdict, name]) =>
    element("li", {}, element("span", { class: `stroke ${verdict}` }), sample(verdict, name)),
  );
  const marks = Object.entries(kinds).map(([kind, { name, meaning, is_finding }]) => {
    const total = pairs.reduce((sum, pair) => sum + countOf(pair, kind), 0);
    return element(
      "li",
      { class: "kind" },
      `${counted(total, is_finding ? "finding" : "word")}${is_finding ? ":" : ""} `,
      sample(kind, name),
      `${is_finding ? "." : ":"} ${meaning}`,
    );
  });
  const unlinked = element("li", {}, element("span", { class: "word" }, "A dotted word"), " has no link");
  const possible = element("li", {}, element("span", { class: "stroke possible" }), "a possible link");
  const hasPossible = isCorrecting || (!comparison && pairs.some(({ links }) => links.own.some((link) => !link.sure)));
  const startsFromGold = isCorrecting && pairs.some(({ links }) => links.gold);
  return [
    startsFromGold && element("p", { class: "summary" }, "You are correcting the gold links."),
    comparison && element("p", { class: "summary" }, comparison.summary),
    element("p", {}, isCorrecting ? CORRECTING : READING),
    element("ul", {}, verdicts, hasPossible && possible, unlinked, marks),
  ];
}
