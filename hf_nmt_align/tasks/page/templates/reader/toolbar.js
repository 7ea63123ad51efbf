// The controls above the pairs: what to compare, the order, a filter, and the buttons for correcting.

import { countOf, findingsOf } from "./captions.js";
import { button, counted, element, fill } from "./dom.js";
import { download } from "./files.js";

export class Toolbar {
  constructor(reader) {
    const { corrections } = reader;
    this.reader = reader;
    const comparisons = () => (reader.isCorrecting ? [] : reader.comparisons.map((one) => one.title));
    this.menus = [
      menu(reader, "Compare", "comparing", comparisons),
      menu(reader, "Criterion", "criterion", () => (reader.isCorrecting ? [] : reader.criteria)),
      menu(reader, "Order", "order", () => Object.keys(orders(reader))),
      menu(reader, "Show", "filter", () => Object.keys(filters(reader))),
    ];
    this.mode = button("Correct links", () => reader.setCorrecting(!reader.isCorrecting));
    this.undo = button("Undo", () => reader.undo());
    this.download = button("", () => {
      corrections.catchUp();
      download(corrections.done);
    });
    const unsaved = "This browser cannot keep your work, so download it before you leave.";
    this.warning = element("b", { role: "alert" }, unsaved);
    const menus = this.menus.map((one) => one.label);
    const buttons = [this.mode, this.undo, this.download];
    this.element = element("div", { class: "toolbar" }, menus, buttons, this.warning);
  }

  refresh() {
    const { corrections, isCorrecting } = this.reader;
    for (const one of this.menus) one.refresh();
    this.mode.setAttribute("aria-pressed", isCorrecting);
    this.undo.hidden = this.download.hidden = !isCorrecting;
    this.warning.hidden = !isCorrecting || corrections.store.isLasting;
    this.undo.disabled = !corrections.history.length;
    const done = isCorrecting ? corrections.done.length : 0;
    this.download.disabled = !done;
    this.download.textContent = `Download ${counted(done, "done pair")}`;
  }
}

export const IN_ORDER = "As in the file";
export const WORST_FIRST = "Worst first";
export const LEAST_CERTAIN_FIRST = "Least certain first";
export const ALL_PAIRS = "All pairs";
const CRITERIA = { "source-gain": "Source gain", relevance: "The paper's relevance" };

const hasFindings = (kinds) => Object.values(kinds).some((kind) => kind.is_finding);

/** Return the orders that suit these pairs, each as a function that gives a pair's rank. */
export function orders({ pairs, chosenComparison, kinds }) {
  const found = { [IN_ORDER]: () => 0 };
  if (chosenComparison) found[WORST_FIRST] = (pair) => -(pair.errors[chosenComparison.id] ?? -1);
  else if (pairs.some((pair) => pair.rank !== null)) found[WORST_FIRST] = (pair) => -pair.rank;
  if (pairs.some((pair) => pair.score !== null)) found[LEAST_CERTAIN_FIRST] = (pair) => pair.score ?? 1;
  if (hasFindings(kinds)) found["Most findings"] = (pair) => -findingsOf(pair).length;
  for (const [kind, { name, is_finding }] of Object.entries(kinds)) {
    found[is_finding ? `Most findings: ${name}` : `Most words ${name}`] = (pair) => -countOf(pair, kind);
  }
  return found;
}

/** Return the filters that suit these pairs, each as a function that says whether to show a pair. */
export function filters({ pairs, comparison, kinds, isCorrecting, corrections }) {
  const found = { [ALL_PAIRS]: () => true };
  if (comparison) found["Pairs that differ"] = (pair) => pair.errors[comparison.id] > 0;
  if (hasFindings(kinds)) found["With any finding"] = (pair) => findingsOf(pair).length;
  for (const [kind, { name, is_finding }] of Object.entries(kinds)) {
    found[is_finding ? `With a finding: ${name}` : `With a word ${name}`] = (pair) => countOf(pair, kind);
  }
  if (pairs.some((pair) => pair.error || pair.unjudged))
    found["Not fully checked"] = (one) => one.error || one.unjudged;
  if (isCorrecting) found["Not done"] = (pair) => !corrections.of(pair).done;
  if (isCorrecting) found.Changed = (pair) => corrections.isChanged(pair);
  return found;
}

/** Make a menu for one of the reader's choices. It is hidden while there is nothing to choose. */
function menu(reader, name, choice, entries) {
  const select = element("select", { "aria-label": name, change: () => reader.choose({ [choice]: select.value }) });
  const label = element("label", {}, name, select);
  const refresh = () => {
    fill(
      select,
      entries().map((entry) => element("option", { value: entry }, choice === "criterion" ? CRITERIA[entry] : entry)),
    );
    select.value = reader[choice];
    label.hidden = select.length < 2 || (reader.pairs.length < 2 && ["order", "filter"].includes(choice));
  };
  return { label, refresh };
}
