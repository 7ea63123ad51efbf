// A link is {ends: [source word, target word], sure, score}. A word is {side, index}, and side 0 is the source.

export const SIDES = ["source", "target"];

export const sameEnds = (one, other) => one[0] === other[0] && one[1] === other[1];

export const sameWord = (one, other) => one?.side === other?.side && one?.index === other?.index;

export const linksOf = (links, word) => links.filter((link) => link.ends[word.side] === word.index);

export const partnerIn = (link, word) => ({ side: 1 - word.side, index: link.ends[1 - word.side] });

export const endsOf = (word, partner) => (word.side ? [partner.index, word.index] : [word.index, partner.index]);

/** Give each link a `verdict`, and add those that are missing. As in AER, a possible link of gold cannot be missing. */
export function compared(links, reference, isGold) {
  const [found, allowed] = [links, reference].map((set) => new Set(set.map((link) => String(link.ends))));
  const missing = reference.filter((link) => (link.sure || !isGold) && !found.has(String(link.ends)));
  return [
    ...links.map((link) => ({ ...link, verdict: allowed.has(String(link.ends)) ? "right" : "extra" })),
    ...missing.map((link) => ({ ...link, verdict: "missing" })),
  ];
}

/** Return the links with a sure or a possible one added at `ends`, or removed if just such a link is there. */
export function toggled(links, ends, sure) {
  const old = links.find((link) => sameEnds(link.ends, ends));
  const others = links.filter((link) => link !== old);
  return old?.sure === sure ? others : [...others, { ends, sure }].sort(byEnds);
}

export const pharaoh = (links) => links.map((link) => link.ends.join(link.sure ? "-" : "p")).join(" ");

/** Read what `pharaoh` writes. Throw for anything else. */
export function parsePharaoh(line) {
  const found = line.split(" ").flatMap((typed) => (typed ? [/^(\d+)([-p])(\d+)$/.exec(typed)] : []));
  return found.map(([, i, mark, j]) => ({ ends: [Number(i), Number(j)], sure: mark === "-" })).sort(byEnds);
}

/** Return the AER in percent of some [links, gold], as `nmt-align score` gives it. */
export function errorRate(pairs) {
  let [total, found] = [0, 0];
  for (const [links, gold] of pairs) {
    const given = new Set(links.map((link) => String(link.ends)));
    total += links.length + gold.filter((link) => link.sure).length;
    for (const link of gold) if (given.has(String(link.ends))) found += link.sure ? 2 : 1;
  }
  return (100 * (total - found)) / Math.max(total, 1);
}

const byEnds = (one, other) => one.ends[0] - other.ends[0] || one.ends[1] - other.ends[1];
