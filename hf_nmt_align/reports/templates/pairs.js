// A notebook runs this once for each output, so a figure is set up only the first time that it is met.
for (const figure of document.querySelectorAll(".nmt-align:not([data-ready])")) {
  figure.dataset.ready = "";
  const links = JSON.parse(figure.dataset.links);
  const svg = figure.querySelector("svg");
  const words = [".source", ".target"].map((side) => [...figure.querySelectorAll(side + " .word")]);
  const headings = ["col", "row"].map((scope) => [...figure.querySelectorAll(`th[scope="${scope}"]`)]);
  const lines = links.map(([, , score]) => {
    const line = svg.appendChild(document.createElementNS(svg.namespaceURI, "line"));
    line.setAttribute("stroke-width", 0.6 + 1.8 * score);
    return line;
  });

  // Positions are measured, not computed, so any script, font and writing direction works.
  const centre = (element) => {
    const box = element.getBoundingClientRect();
    return box.left + box.width / 2;
  };
  new ResizeObserver(() => {
    const { left, height } = svg.getBoundingClientRect();
    links.forEach(([i, j], k) => {
      const ends = { x1: centre(words[0][i]) - left, y1: 2, x2: centre(words[1][j]) - left, y2: height - 2 };
      for (const [name, value] of Object.entries(ends)) lines[k].setAttribute(name, value);
    });
  }).observe(svg.parentNode);

  const clear = () => {
    figure.classList.remove("pointing");
    for (const element of figure.querySelectorAll(".lit")) element.classList.remove("lit");
  };
  const light = (side, index) => {
    clear();
    figure.classList.add("pointing");
    const lit = [words[side][index], headings[side][index]];
    links.forEach((link, k) => {
      if (link[side] === index) lit.push(lines[k], words[1 - side][link[1 - side]], headings[1 - side][link[1 - side]]);
    });
    for (const element of lit) element?.classList.add("lit");
  };

  words.forEach((sentence, side) =>
    sentence.forEach((word, index) => {
      for (const event of ["mouseenter", "focus"]) word.addEventListener(event, () => light(side, index));
      for (const event of ["mouseleave", "blur"]) word.addEventListener(event, clear);
      word.addEventListener("keydown", (event) => {
        const forward = getComputedStyle(word).direction === "rtl" ? -1 : 1;
        const partner = words[1 - side][links.find((link) => link[side] === index)?.[1 - side] ?? 0];
        const next = {
          ArrowRight: sentence[index + forward],
          ArrowLeft: sentence[index - forward],
          Home: sentence[0],
          End: sentence.at(-1),
          [side ? "ArrowUp" : "ArrowDown"]: partner,
        }[event.key];
        if (!next) return;
        event.preventDefault();
        event.stopPropagation(); // a notebook would move to another cell
        next.focus();
      });
    }),
  );
}
