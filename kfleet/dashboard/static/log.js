// The open job's log: its output as a terminal would show it, with remarks where they apply.

import { byId, element, plain, setText } from "./dom.js";

const MAX_CHARACTERS = 300_000;
const MAX_OPEN_LINE = 20_000;

export class Log {
  #view = byId("log");
  #length = 0;
  /** The line that has not ended yet: its text node, and its text as it came. */
  #open;
  #dropped;

  clear(placeholder) {
    this.#length = 0;
    this.#open = this.#dropped = undefined;
    this.#view.replaceChildren();
    this.#view.dataset.placeholder = placeholder;
    setText(byId("log-problem"), "");
  }

  add({ parts, problem, ended }) {
    const view = this.#view;
    const atEnd = view.scrollTop + view.clientHeight >= view.scrollHeight - 20;
    if (problem !== undefined) setText(byId("log-problem"), problem);
    if (ended) view.dataset.placeholder = "No output.";
    for (const { text, remark } of parts) {
      if (text) this.#addText(text);
      if (remark) this.#addRemark(remark);
    }
    this.#dropOldest();
    if (atEnd) view.scrollTop = view.scrollHeight;
  }

  #addText(text) {
    const lines = ((this.#open?.text ?? "") + text).split("\n");
    if (this.#open) this.#remove(this.#open.node);
    const rest = lines.pop();
    if (lines.length) this.#append(new Text(`${lines.map(lastForm).join("\n")}\n`));
    this.#open = undefined;
    if (!rest) return;
    const node = this.#append(new Text(lastForm(rest)));
    // Only the last form matters, with the carriage return that says whether it will be replaced.
    const [form, ending] = [rest.split("\r").findLast(Boolean) ?? "", rest.endsWith("\r") ? "\r" : ""];
    if (form.length < MAX_OPEN_LINE) this.#open = { node, text: form + ending };
  }

  #addRemark(remark) {
    this.#append(element("span.remark", remark));
    this.#open = undefined;
  }

  #dropOldest() {
    if (this.#length <= MAX_CHARACTERS) return;
    this.#dropped ??= element("span.remark", "Earlier lines are left out, as the page keeps only the latest.");
    this.#dropped.remove();
    while (this.#length > MAX_CHARACTERS && this.#view.childNodes.length > 2) this.#remove(this.#view.firstChild);
    this.#view.prepend(this.#dropped);
  }

  #append(node) {
    this.#view.append(node);
    this.#length += node.textContent.length;
    return node;
  }

  #remove(node) {
    this.#length -= node.textContent.length;
    node.remove();
  }
}

/** A progress bar redraws its line after a carriage return. */
function lastForm(line) {
  return line.split("\r").map(plain).findLast(Boolean) ?? "";
}
