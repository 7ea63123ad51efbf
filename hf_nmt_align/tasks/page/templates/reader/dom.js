// Build elements. A string always becomes a text node, so a user's text is never read as markup.

/** Make an element. An attribute whose value is a function listens to the event of that name. */
export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") made.addEventListener(name, value);
    else made.setAttribute(name, value);
  }
  fill(made, children);
  return made;
}

/** Replace an element's children. Arrays are flattened, and anything falsy is left out. */
export function fill(parent, ...children) {
  parent.replaceChildren(...children.flat(Infinity).filter(Boolean));
}

export const button = (label, click) => element("button", { type: "button", click }, label);

/** Quote a word, isolated so that a right-to-left one does not reorder the text around it. */
export const quoted = (word) => element("bdi", { class: "quoted" }, word);

export const joined = (items, separator) => items.map((item, k) => [k > 0 && separator, item]);

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
