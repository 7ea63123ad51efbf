// The file of corrections: a JSON line for each done pair. `links` keeps the aligner's own, so that it can be scored.

import { element } from "./dom.js";
import { parsePharaoh, pharaoh } from "./links.js";

const textOf = ({ words, gaps }) => gaps.map((gap, k) => gap + (words[k] ?? "")).join("");

/** Return what a line of the file says of a pair, apart from its links. */
export function rowOf({ number, sides: [source, target] }) {
  const words = { source_words: source.words, target_words: target.words };
  return { pair: number, source: textOf(source), target: textOf(target), ...words };
}

export const wordsKey = (row) => JSON.stringify([row.source_words, row.target_words]);

export function download(works) {
  const rows = works.map(({ row, shown, links }) => ({ ...row, links: shown, gold_links: pharaoh(links) }));
  const lines = rows.sort((one, other) => one.pair - other.pair).map((row) => `${JSON.stringify(row)}\n`);
  const href = URL.createObjectURL(new Blob(lines, { type: "application/jsonl" }));
  element("a", { href, download: "corrected.jsonl" }).click();
}

/** Return the works in a file's text. Throw if any line is not as `download` writes it. */
export function worksIn(text) {
  return text.split("\n").flatMap((line, index) => {
    try {
      return line.trim() ? [workIn(JSON.parse(line))] : [];
    } catch {
      throw new Error(`Line ${index + 1} is not a corrected pair, so nothing was taken from the file.`);
    }
  });
}

function workIn({ pair, source, target, source_words, target_words, links, gold_links }) {
  const sides = [source_words, target_words];
  const [shown, gold] = [links, gold_links].map(parsePharaoh);
  const isText = [source, target, ...source_words, ...target_words].every((one) => typeof one === "string");
  const fits = [...shown, ...gold].every(({ ends }) => ends.every((index, side) => index < sides[side].length));
  if (!(isText && fits && Number.isInteger(pair) && sides.every(Array.isArray))) throw new Error();
  return { links: gold, done: true, shown: pharaoh(shown), row: { pair, source, target, source_words, target_words } };
}
