// Draw links as lines. Positions are measured, so any script, font and writing direction works.

const SVG = "http://www.w3.org/2000/svg";

export function lineLayer() {
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("aria-hidden", true);
  return svg;
}

/** Replace the lines in `svg` with those of `links`. The `lit` links stand out. */
export function drawLines(svg, sentences, links, lit) {
  const origin = svg.getBoundingClientRect();
  const lines = links.map((link) => {
    const [from, to] = link.ends.map((index, side) => boxOf(sentences[side].words[index]));
    const line = document.createElementNS(SVG, "line");
    const attributes = {
      x1: from.left + from.width / 2 - origin.left,
      y1: from.bottom + 3 - origin.top,
      x2: to.left + to.width / 2 - origin.left,
      y2: to.top - 3 - origin.top,
      "stroke-width": 0.8 + 1.2 * (link.score ?? 1),
      class: [link.verdict, !link.sure && "possible", lit.includes(link) && "lit"].filter(Boolean).join(" "),
    };
    for (const [name, value] of Object.entries(attributes)) line.setAttribute(name, value);
    return line;
  });
  svg.replaceChildren(...lines);
}

// A word that is broken over two lines has a box on each, and their union would be as wide as the text.
const boxOf = (word) => word.getClientRects()[0] ?? word.getBoundingClientRect();
