// The controls above the pairs: what to compare, the order, a filter, and the buttons for correcting.

import { countOf, findingsOf } from "./captions.js";
import { button, counted, element, fill } from "./dom.js";

export class Toolbar {
  constructor(reader) {
    const { corrections } = reader;
    this.reader = reader;
    const comparisons = () => (reader.isCorrecting ? [] : reader.comparisons.map((one) => one.title));
    this.menus = [
      menu(reader, "Compare", "comparing", comparisons),
      menu(reader, "Order", "order", () => Object.keys(orders(reader))),
      menu(reader, "Show", "filter", () => Object.keys(filters(reader))),
    ];
    this.mode = button("Correct links", () => reader.setCorrecting(!reader.isCorrecting));
    this.undo = button("Undo", () => reader.undo());
    this.download = button("", () => corrections.download());
    const unsaved = "This browser cannot keep your work, so download it before you leave.";
    this.warning = element("b", { role: "alert" }, unsaved);
    const menus = this.menus.map((one) => one.label);
    this.element = element("div", { class: "toolbar" }, menus, this.mode, this.undo, this.download, this.warning);
  }

  refresh() {
    const { corrections, isCorrecting } = this.reader;
    for (const one of this.menus) one.refresh();
    this.mode.setAttribute("aria-pressed", isCorrecting);
    this.undo.hidden = this.download.hidden = !isCorrecting;
    this.warning.hidden = !isCorrecting || corrections.areStored;
    this.undo.disabled = !corrections.history.length;
    this.download.disabled = !corrections.done.length;
    this.download.textContent = `Download ${counted(corrections.done.length, "done pair")}`;
  }
}

export const IN_ORDER = "As in the file";
export const WORST_FIRST = "Worst first";
export const LEAST_CERTAIN_FIRST = "Least certain first";
export const ALL_PAIRS = "All pairs";

const hasFindings = (kinds) => Object.values(kinds).some((kind) => kind.is_finding);

/** Return the orders that suit these pairs, each as a function that gives a pair's rank. */
export function orders({ pairs, chosenComparison, kinds }) {
  const found = { [IN_ORDER]: () => 0 };
  if (chosenComparison) found[WORST_FIRST] = (pair) => -(pair.errors[chosenComparison.id] ?? -1);
  if (pairs.some((pair) => pair.score !== null)) found[LEAST_CERTAIN_FIRST] = (pair) => pair.score ?? 1;
  if (hasFindings(kinds)) found["Most findings"] = (pair) => -findingsOf(pair).length;
  for (const [kind, { name, is_finding }] of Object.entries(kinds)) {
    found[is_finding ? `Most findings: ${name}` : `Most words ${name}`] = (pair) => -countOf(pair, kind);
  }
  return found;
}

/** Return the filters that suit these pairs, each as a function that says whether to show a pair. */
export function filters({ comparison, kinds, isCorrecting, corrections }) {
  const found = { [ALL_PAIRS]: () => true };
  if (comparison) found["Pairs that differ"] = (pair) => pair.errors[comparison.id] > 0;
  if (hasFindings(kinds)) found["With any finding"] = (pair) => findingsOf(pair).length;
  for (const [kind, { name, is_finding }] of Object.entries(kinds)) {
    found[is_finding ? `With a finding: ${name}` : `With a word ${name}`] = (pair) => countOf(pair, kind);
  }
  if (isCorrecting) found["Not done"] = (pair) => !corrections.of(pair).done;
  return found;
}

/** Make a menu for one of the reader's choices. It is hidden while there is nothing to choose. */
function menu(reader, name, choice, entries) {
  const select = element("select", { "aria-label": name, change: () => reader.choose({ [choice]: select.value }) });
  const label = element("label", {}, name, select);
  const refresh = () => {
    fill(
      select,
      entries().map((entry) => element("option", { value: entry }, entry)),
    );
    select.value = reader[choice];
    label.hidden = select.length < 2 || (reader.pairs.length < 2 && choice !== "comparing");
  };
  return { label, refresh };
}
