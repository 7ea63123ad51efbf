// What a pair's card says in words: its figures, the lit word's partners, and its wrong links.

import { button, counted, element, joined, quoted } from "./dom.js";
import { linksOf, partnerIn } from "./links.js";

const spelling = (pair, { side, index }) => quoted(pair.sides[side].words[index]);

export function figuresOf(pair, comparison, kinds) {
  const marks = Object.entries(kinds).map(([kind, { name, is_finding }]) => [!is_finding && countOf(pair, kind), name]);
  return [
    comparison && `${comparison.measure} ${pair.errors[comparison.id].toFixed(1)}`,
    pair.score !== null && `score ${pair.score.toFixed(2)}`,
    findingsOf(pair).length > 0 && counted(findingsOf(pair).length, "finding"),
    ...marks.map(([count, name]) => count > 0 && `${count} ${name}`),
  ]
    .filter(Boolean)
    .join(" · ");
}

export const countOf = (pair, kind) => pair.marks.filter((mark) => mark.kind === kind).length;

export const findingsOf = (pair) => pair.marks.filter((mark) => "text" in mark);

/** List a pair's findings in words, so that none depends on colour or on pointing. */
export function describeFindings(pair, kinds) {
  const findings = findingsOf(pair).map(({ kind, side, text }) =>
    element("p", {}, element("b", {}, `In the ${side ? "target" : "source"}, ${kinds[kind].name}:`), " ", quoted(text)),
  );
  return [findings, pair.unjudged && element("p", {}, `The words cannot be judged, as ${pair.unjudged}.`)];
}

/** Name a word's partners and marks. If there is a `toggle(ends, sure)`, each link gets buttons that call it. */
export function describeWord(pair, word, links, { comparison, kinds, toggle }) {
  const partners = linksOf(links, word).map((link) => {
    const notes = [link.score?.toFixed(2), !link.sure && "possible", comparison?.verdicts[link.verdict]];
    const buttons = toggle && [
      button(link.sure ? "Make possible" : "Make sure", () => toggle(link.ends, !link.sure)),
      button("Remove", () => toggle(link.ends, link.sure)),
    ];
    const note = notes.filter(Boolean).join(", ");
    return element("span", { class: "partner" }, spelling(pair, partnerIn(link, word)), note && ` (${note})`, buttons);
  });
  const marks = pair.marks.filter((mark) => mark.side === word.side && mark.words.includes(word.index));
  return [
    spelling(pair, word),
    partners.length ? [" goes with ", joined(partners, toggle ? " " : ", "), !toggle && "."] : " has no partner.",
    marks.map((mark) => ` It is ${kinds[mark.kind].name}. ${mark.note}`),
  ];
}

/** List the links on which the two sides of a comparison disagree. */
export function describeErrors(pair, links, { verdicts }) {
  return ["missing", "extra"].map((verdict) => {
    const own = links.filter((link) => link.verdict === verdict);
    const title = element("b", { class: verdict }, `${counted(own.length, "link")} ${verdicts[verdict]}:`);
    return own.length > 0 && element("p", {}, title, " ", listed(pair, own));
  });
}

/** List all links, so that a pair can be checked at a glance even where no lines are drawn. */
export function describeLinks(pair, links) {
  return element("p", {}, element("b", {}, `${counted(links.length, "link")}:`), " ", listed(pair, links));
}

function listed(pair, links) {
  const named = links.map(({ ends, sure }) => {
    const [source, target] = ends.map((index, side) => spelling(pair, { side, index }));
    return [source, "\u00a0–\u00a0", target, !sure && "\u00a0(possible)"];
  });
  return joined(named, " · ");
}
