// The method's score for every two words of a pair, as a shaded table.

import { element } from "./dom.js";

/** Return a folded heat map. Its table is built when it is first opened, since it has a cell for every two words. */
export function heatMap(pair) {
  const details = element("details", {}, element("summary", {}, "Scores of all word pairs"));
  details.addEventListener("toggle", () => details.append(...scaleAndTable(pair)), { once: true });
  return details;
}

function scaleAndTable({ sides, matrix, links, number }) {
  const highest = Math.max(0, ...matrix.flat());
  const linked = new Set(links.own.map((link) => String(link.ends)));
  const heading = (word, scope) => element("th", { scope }, element("bdi", {}, word));
  const cell = (value, i, j) =>
    element("td", {
      class: value === null ? "unknown" : linked.has(`${i},${j}`) ? "linked" : "",
      style: `--shade: ${Math.max(value, 0) / (highest || 1)}`,
      title: `${sides[0].words[i]} – ${sides[1].words[j]}: ${value ?? "no score"}`,
    });
  const columns = sides[0].words.map((word) => heading(word, "col"));
  const rows = matrix.map((values, j) => [heading(sides[1].words[j], "row"), values.map((one, i) => cell(one, i, j))]);
  const table = element(
    "table",
    {},
    [[element("td", {}, "Source →\nTarget ↓"), columns], ...rows].map((cells) => element("tr", {}, cells)),
  );
  return [
    element("p", {}, "0 or less", element("span", { class: "scale" }), `${highest}. A framed cell is a link.`),
    element("div", { class: "scroll", tabindex: 0, role: "group", "aria-label": `Scores of pair ${number}` }, table),
  ];
}
