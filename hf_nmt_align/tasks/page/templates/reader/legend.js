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

const CORRECTING_GOLD =
  "You are correcting the gold links. A pair that is marked as changed shows your own work instead, until you reset it.";
const EXPLAINING =
  "Point at a word of a translation, or tap it, to see why it has its label. " +
  "Keys: Tab enters a sentence, ← and → move along it, ↑ and ↓ go to the partner, and Enter pins.";
const RULES = {
  "source-gain":
    "The labels go by source gain: a word is CFS if the source makes it over 7.4 times as likely as an empty source does.",
  relevance:
    "The labels go by the paper's criterion: each word is hidden in turn, and a word is CFS if hiding some source word " +
    "lowers its probability by more percentage points than hiding any earlier word does. " +
    "The points of a word's pieces are added up, so they can pass 100.",
};
const NO_SWITCH = " To see the paper's criterion too, make the page without --criterion.";

export function legend({ pairs, comparison, kinds, isCorrecting, criterion, criteria }) {
  const explains = criteria.length > 0 && !isCorrecting;
  const rule = RULES[criterion] + (criteria.includes("relevance") ? "" : NO_SWITCH);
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
    startsFromGold && element("p", { class: "summary" }, CORRECTING_GOLD),
    comparison && element("p", { class: "summary" }, comparison.summary),
    explains && element("p", { class: "rule" }, rule),
    element("p", {}, isCorrecting ? CORRECTING : explains ? EXPLAINING : READING),
    element("ul", {}, verdicts, hasPossible && possible, unlinked, marks),
  ];
}
