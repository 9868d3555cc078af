// Building the page. Strings only ever become text nodes, and the Content-Security-Policy
// makes the browser refuse every way of parsing one as markup.

// A terminal's escape sequences, control characters, and the marks that reorder text.
const UNSAFE =
  /\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]/g;
const UNITS = [["d", 86400], ["h", 3600], ["m", 60], ["s", 1]];
const TONES = {
  Racing: "race",
  Starting: "busy",
  Running: "busy",
  Succeeded: "good",
  Failed: "bad",
  Deactivated: "bad",
  WorkerLost: "warn",
  Stopping: "warn",
  Parked: "warn",
};

export const byId = (id) => document.getElementById(id);
export const plain = (text) => String(text).replace(UNSAFE, "");
export const now = () => Date.now() / 1000;
export const toneOf = (state) => TONES[state] ?? "idle";
export const count = (number, noun) =>
  `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

/** `element("p.muted", "text", child)`. Children that are null, false or empty are left out. */
export function element(shape, ...children) {
  const [tag, ...classes] = shape.split(".");
  const made = document.createElement(tag);
  made.classList.add(...classes);
  for (const child of children.flat()) {
    if (child || child === 0) made.append(child instanceof Node ? child : plain(child));
  }
  return made;
}

export function withAttributes(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, plain(value));
  return node;
}

/** Leaves equal text alone, so that a selection survives and nothing is announced twice. */
export function setText(node, text) {
  if (node.textContent !== plain(text)) node.textContent = plain(text);
}

export function setState(node, text, tone) {
  setText(node, text);
  node.className = `state ${tone}`;
}

/** Replaces only the children that differ, so that the rest keep their selection and focus. */
export function fill(parent, children) {
  const wanted = children.filter(Boolean);
  const focused = parent.contains(document.activeElement) && document.activeElement.dataset.key;
  wanted.forEach((child, place) => {
    const old = parent.children[place];
    if (!old) parent.append(child);
    else if (!old.isEqualNode(child)) old.replaceWith(child);
  });
  while (parent.children.length > wanted.length) parent.lastElementChild.remove();
  if (focused) parent.querySelector(`[data-key="${CSS.escape(focused)}"]`)?.focus();
}

export function percent(fraction) {
  return `${(Math.min(Math.max(fraction, 0), 1) * 100).toFixed(1)}%`;
}

/** Like kubectl's ages: 45s, 3m20s, 17m, 5h12m, 9d. */
export function age(seconds) {
  const whole = Math.max(0, Math.floor(seconds));
  const place = UNITS.findIndex(([, size]) => whole >= 2 * size && size > 1);
  if (place < 0) return `${whole}s`;
  const [[unit, size], [finerUnit, finerSize]] = UNITS.slice(place);
  const number = Math.floor(whole / size);
  const finer = number < 8 ? Math.floor((whole % size) / finerSize) : 0;
  return `${number}${unit}${finer ? finer + finerUnit : ""}`;
}

export function clock(seconds) {
  const moment = new Date(seconds * 1000);
  const today = moment.toDateString() === new Date().toDateString();
  const day = today ? {} : { month: "short", day: "numeric" };
  return moment.toLocaleString([], { ...day, hour: "2-digit", minute: "2-digit", second: "2-digit", hourCycle: "h23" });
}
