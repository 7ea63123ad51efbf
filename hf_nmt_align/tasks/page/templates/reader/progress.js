// Say how far the correcting has come, and what the download will and will not hold.

import { button, counted, element, fill } from "./dom.js";
import { worksIn } from "./files.js";
import { errorRate, parsePharaoh } from "./links.js";

export class Progress {
  constructor(reader) {
    this.reader = reader;
    this.totals = element("p");
    this.news = element("p", { role: "status" });
    const change = async () => {
      if (chooser.files.length) this.open(await chooser.files[0].text());
      chooser.value = ""; // or the same file could not be chosen again
    };
    const chooser = element("input", { type: "file", accept: ".jsonl", hidden: "", change });
    const opening = button("Open corrections", () => chooser.click());
    this.element = element("div", { class: "progress" }, opening, chooser, this.news, this.totals);
  }

  refresh() {
    const { corrections, isCorrecting } = this.reader;
    this.element.hidden = !isCorrecting;
    if (!isCorrecting) return;
    const { done, works, pairs } = corrections;
    const elsewhere = [...works].filter(([id, work]) => work.done && !pairs.has(id)).length;
    const unfinished = [...works.values()].filter((work) => !work.done).length;
    const rate = errorRate(done.map((work) => [parsePharaoh(work.shown), work.links])).toFixed(1);
    fill(this.totals, [
      done.length > 0 && `On ${counted(done.length, "done pair")}, the aligner's links have an AER of ${rate}%. `,
      elsewhere > 0 && `The download includes ${counted(elsewhere, "pair")} of this corpus from other pages. `,
      unfinished > 0 && element("b", {}, `The download leaves out ${counted(unfinished, "pair")} begun but not done.`),
    ]);
  }

  /** Go on from the text of a file of corrections. */
  open(text) {
    try {
      const works = worksIn(text);
      const doubt = element("b", {}, "This file seems to be of another corpus, so nothing was taken. ");
      if (!this.reader.corrections.seemForeign(works)) this.take(works);
      else
        fill(
          this.news,
          doubt,
          button("Take it all the same", () => this.take(works)),
        );
    } catch (error) {
      fill(this.news, element("b", {}, error.message));
    }
  }

  take(works, overrules = false) {
    const refused = this.reader.corrections.merge(works, overrules);
    fill(this.news, [
      `Took ${counted(works.length - refused.length, "done pair")} from the file. `,
      refused.length > 0 && [
        element("b", {}, `This browser has other work on ${counted(refused.length, "pair")}, and has kept it. `),
        button("Use the file's", () => this.take(refused, true)),
      ],
    ]);
  }
}
