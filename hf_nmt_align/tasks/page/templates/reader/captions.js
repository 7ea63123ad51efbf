// What a pair's card says in words: its figures, the lit word's partners, and its wrong links.

import { button, counted, element, joined, quoted } from "./dom.js";
import { linksOf, partnerIn, sameWord } from "./links.js";

const spelling = (pair, { side, index }) => quoted(pair.sides[side].words[index]);

const SEVERITIES = ["minor", "major", "critical"];

/** A checked pair shows its worst severity and no score, since a source that was merely copied has sure links. */
export function figuresOf(pair, comparison, kinds) {
  if (pair.error) return element("b", { class: "severity critical" }, "not checked");
  const findings = findingsOf(pair);
  const worst = SEVERITIES.findLast((severity) => findings.some((one) => one.severity === severity));
  const labels = Object.entries(kinds).map(([kind, { name, is_finding }]) => [
    !is_finding && countOf(pair, kind),
    name,
  ]);
  const figures = [
    comparison && `${comparison.measure} ${pair.errors[comparison.id].toFixed(1)}`,
    pair.rank === null && !pair.marks.length && pair.score !== null && `score ${pair.score.toFixed(2)}`,
    worst && element("b", { class: `severity ${worst}` }, worst),
    pair.rank !== null && (worst ? counted(findings.length, "finding") : "no finding"),
    ...labels.map(([count, name]) => count > 0 && `${count} ${name}`),
  ];
  return joined(figures.filter(Boolean), " · ");
}

export const countOf = (pair, kind) => pair.marks.filter((mark) => mark.kind === kind).length;

export const findingsOf = (pair) => pair.marks.filter((mark) => "severity" in mark);

export const marksOn = (pair, word) =>
  pair.marks.filter((one) => one.side === word.side && one.words.includes(word.index));

/** Return the words that the reason for a word's label names. */
export const namedFor = (pair, word) => marksOn(pair, word).flatMap((mark) => mark.reason?.filter(isWord) ?? []);

const isWord = (part) => typeof part !== "string";

/** List a pair's findings in words, the worst first, so that none depends on colour or on pointing. */
export function describeFindings(pair, kinds) {
  const weight = (finding) => SEVERITIES.indexOf(finding.severity);
  const findings = findingsOf(pair).sort((one, other) => weight(other) - weight(one));
  const described = findings.map(({ kind, side, text, severity, detail }) => {
    const title = element("b", {}, `In the ${side ? "target" : "source"}, ${kinds[kind].name}:`);
    return element("p", {}, title, " ", quoted(text), ` (${severity})`, detail && ["; ", element("bdi", {}, detail)]);
  });
  return [
    described,
    pair.unjudged && element("p", {}, `The words cannot be judged, as ${pair.unjudged}.`),
    pair.unknown_words > 0 && element("p", {}, `The model does not know ${counted(pair.unknown_words, "word")} here.`),
    pair.error && element("p", {}, element("b", {}, "Not checked:"), ` ${pair.error}.`),
  ];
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
  const marks = marksOn(pair, word);
  const reason = marks.find((mark) => mark.reason)?.reason;
  if (reason && !toggle && !comparison) {
    const isNamed = (link) => namedFor(pair, word).some((named) => sameWord(named, partnerIn(link, word)));
    const others = partners.filter((_, k) => !isNamed(linksOf(links, word)[k]));
    const sentence = reason.map((part) => (isWord(part) ? spelling(pair, part) : part));
    return [sentence, others.length > 0 && [" It goes with ", joined(others, ", "), "."]];
  }
  const findings = marks.filter((mark) => !mark.reason);
  return [
    spelling(pair, word),
    partners.length ? [" goes with ", joined(partners, toggle ? " " : ", "), !toggle && "."] : " has no partner.",
    findings.map(({ kind, severity, score }) => {
      const doubt = score < 1 ? `, with a score of ${score.toFixed(2)}` : "";
      return ` It is ${kinds[kind].name}. That is a ${severity} finding${doubt}.`;
    }),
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
