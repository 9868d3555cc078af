// The table of jobs. Only the rows in sight exist as elements.

import { age, byId, count, element, fill, now, percent, setText, toneOf, withAttributes } from "./dom.js";

const ROW_HEIGHT = 30;
const SPARE_ROWS = 6;
const MAX_MEASUREMENTS = 1000;
const COLUMNS = {
  name: "Name",
  namespace: "Namespace",
  state: "State",
  tasks: "Tasks",
  queue: "Queue",
  position: "Position",
  waitsFor: "Waits for",
  estimatedStart: "Starts in",
  worker: "Worker",
  attempt: "Attempt",
  created: "Age",
};
const STATES = [
  "Queued", "Parked", "Racing", "Starting", "Running", "Stopping",
  "WorkerLost", "Paused", "Deactivated", "Succeeded", "Failed", "Cancelled",
];
const SEARCHED = ["name", "namespace", "queue", "worker", "state", "kind"];
const FITTED = ["name", "namespace", "queue", "waitsFor", "worker"];
const USUAL_ORDER = "created";
const { compare } = new Intl.Collator("en", { numeric: true });

export const idOf = (job) => `${job.kind}/${job.namespace}/${job.name}`;

export class Table {
  jobs = new Map();
  #sorted = [];
  #shown = [];
  #states = new Set();
  #order = { field: USUAL_ORDER, direction: 1 };
  #cursor = "";
  #opened = "";
  #grid = byId("table");
  #ruler = new OffscreenCanvas(1, 1).getContext("2d");
  #widths = new Map();

  constructor(onOpen) {
    const filter = byId("filter");
    filter.addEventListener("input", () => this.#refilter());
    filter.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" && event.key !== "ArrowDown") return;
      event.preventDefault();
      this.#grid.focus();
      this.#moveTo(0);
    });
    this.#grid.addEventListener("scroll", () => this.draw());
    this.#grid.addEventListener("keydown", (event) => this.#onKey(event, onOpen));
    new ResizeObserver(() => this.draw()).observe(this.#grid);
    // Not on click: a row that changes between the press and the release would swallow that.
    onKeyed(byId("rows"), "mousedown", onOpen);
    onKeyed(byId("columns"), "click", (field) => this.#sortBy(field));
    onKeyed(byId("states"), "click", (state) => {
      if (!this.#states.delete(state)) this.#states.add(state);
      this.#refilter();
    });
    this.#ruler.font = `500 13px ${getComputedStyle(this.#grid).fontFamily}`;
    this.#readAddress();
    this.#drawColumns();
  }

  /** The filter and the order are part of the address, so that a reload or a link keeps them. */
  writeAddress() {
    const { field, direction } = this.#order;
    const sort = `${direction < 0 ? "-" : ""}${field}`;
    const view = { filter: byId("filter").value, states: [...this.#states].join(), sort: sort === USUAL_ORDER ? "" : sort };
    const address = new URL(location);
    address.search = new URLSearchParams(Object.entries(view).filter(([, value]) => value));
    history.replaceState(null, "", address);
  }

  #readAddress() {
    const { filter = "", states = "", sort = "" } = Object.fromEntries(new URLSearchParams(location.search));
    byId("filter").value = filter;
    this.#states = new Set(STATES.filter((state) => states.split(",").includes(state)));
    const field = sort.replace(/^-/, "");
    if (Object.hasOwn(COLUMNS, field)) this.#order = { field, direction: field === sort ? 1 : -1 };
  }

  update({ first, jobs, gone }) {
    const top = Math.floor(this.#grid.scrollTop / ROW_HEIGHT);
    const topJob = this.#grid.scrollTop > 0 && this.#shown[top];
    if (first) this.jobs.clear();
    for (const id of gone) this.jobs.delete(id.join("/"));
    for (const job of jobs) {
      job.id = idOf(job);
      job.words = SEARCHED.map((field) => job[field] ?? "").join(" ").toLowerCase();
      job.widths = FITTED.map((field) => this.#widthOf(job[field] ?? ""));
      this.jobs.set(job.id, job);
    }
    this.#sort();
    this.#filter();
    // Whoever has scrolled keeps their rows in sight while others come and go above.
    const moved = this.#shown.indexOf(topJob);
    if (moved >= 0 && moved !== top) {
      this.#grid.scrollTop += (moved - top) * ROW_HEIGHT;
      this.draw();
    }
  }

  filterBy(text) {
    byId("filter").value = text;
    this.#refilter();
  }

  markOpened(id) {
    this.#opened = id;
    this.#cursor = id || this.#cursor;
    const place = this.#shown.findIndex((job) => job.id === id);
    if (place >= 0) this.#moveTo(place);
    else this.draw();
  }

  draw() {
    const { scrollTop, clientHeight } = this.#grid;
    const first = Math.max(0, Math.floor(scrollTop / ROW_HEIGHT) - SPARE_ROWS);
    const last = Math.ceil((scrollTop + clientHeight) / ROW_HEIGHT) + SPARE_ROWS;
    const rows = this.#shown.slice(first, last).map((job, step) => this.#row(job, first + step));
    fill(byId("rows"), rows);
    const cursor = byId("rows").querySelector(".cursor");
    if (cursor) this.#grid.setAttribute("aria-activedescendant", cursor.id);
    else this.#grid.removeAttribute("aria-activedescendant");
  }

  #row(job, place) {
    const special = {
      state: element(`span.state.${toneOf(job.state)}`, job.state),
      tasks: job.tasks ? progressOf(job.tasks) : "",
      created: age(now() - job.created),
      estimatedStart: job.estimatedStart && age(Date.parse(job.estimatedStart) / 1000 - now()),
    };
    const cells = Object.keys(COLUMNS).map((field) =>
      withAttributes(element(`span.${field}-cell`, special[field] ?? job[field]), { role: "gridcell" }),
    );
    const row = element(job.id === this.#cursor ? "div.cursor" : "div", cells);
    row.style.top = `${place * ROW_HEIGHT}px`;
    return withAttributes(row, {
      id: `row-${place}`,
      role: "row",
      "aria-rowindex": place + 2,
      "aria-selected": job.id === this.#opened,
      "data-key": job.id,
    });
  }

  #sortBy(field) {
    const direction = field === this.#order.field ? -this.#order.direction : 1;
    this.#order = { field, direction };
    this.#drawColumns();
    this.#sort();
    this.#refilter();
  }

  #sort() {
    const { field, direction } = this.#order;
    const ranks = {
      state: (job) => STATES.indexOf(job.state),
      tasks: (job) => (job.tasks ? job.tasks.done / job.tasks.total : null),
      created: (job) => -job.created,
    };
    const rank = ranks[field] ?? ((job) => job[field]);
    this.#sorted = [...this.jobs.values()].sort((one, other) => {
      const [a, b] = [rank(one), rank(other)];
      if (a === b) return other.created - one.created || compare(one.name, other.name) || compare(one.id, other.id);
      if (a === null || b === null) return a === null ? 1 : -1;
      return direction * (typeof a === "string" ? compare(a, b) : a - b);
    });
  }

  #refilter() {
    this.#grid.scrollTop = 0;
    this.writeAddress();
    this.#filter();
  }

  #filter() {
    const tests = byId("filter").value.toLowerCase().split(/\s+/).filter(Boolean).map(testFor);
    const matching = this.#sorted.filter((job) => tests.every((test) => test(job)));
    this.#shown = matching.filter((job) => !this.#states.size || this.#states.has(job.state));
    const [shown, all] = [this.#shown.length, this.jobs.size];
    const part = shown < all ? `${shown.toLocaleString("en")} of ` : "";
    setText(byId("count"), part + count(all, "job"));
    setText(byId("empty"), all ? "No job matches." : "No jobs yet. Try: kfleet submit --help");
    byId("empty").hidden = shown > 0;
    byId("rows").style.height = `${shown * ROW_HEIGHT}px`;
    this.#grid.setAttribute("aria-rowcount", shown + 1);
    this.#drawStates(matching);
    this.#fitColumns();
    this.draw();
  }

  #fitColumns() {
    FITTED.forEach((field, place) => {
      const widest = this.#shown.reduce((most, job) => Math.max(most, job.widths[place]), 0);
      this.#grid.style.setProperty(`--${field}`, `${Math.ceil(widest) + 2}px`);
    });
  }

  /** The table's digits all have one width, so many names of a sweep share a measurement. */
  #widthOf(text) {
    const shape = text.replace(/[0-9]/g, "0");
    if (this.#widths.size > MAX_MEASUREMENTS) this.#widths.clear();
    if (!this.#widths.has(shape)) this.#widths.set(shape, this.#ruler.measureText(shape).width * 1.03);
    return this.#widths.get(shape);
  }

  #drawStates(jobs) {
    const totals = {};
    for (const { state } of jobs) totals[state] = (totals[state] ?? 0) + 1;
    const buttons = STATES.filter((state) => totals[state] || this.#states.has(state)).map((state) => {
      const total = element("b", (totals[state] ?? 0).toLocaleString("en"));
      const button = element(`button.state.${toneOf(state)}`, state, total);
      return withAttributes(button, { "aria-pressed": this.#states.has(state), "data-key": state });
    });
    fill(byId("states"), buttons);
  }

  #drawColumns() {
    const { field: sorted, direction } = this.#order;
    const headers = Object.entries(COLUMNS).map(([field, title]) => {
      const button = withAttributes(element("button", title), { "data-key": field });
      const sort = field !== sorted ? "none" : direction > 0 ? "ascending" : "descending";
      const header = element(`span.${field}-cell`, button);
      return withAttributes(header, { role: "columnheader", "aria-sort": sort });
    });
    fill(byId("columns"), headers);
  }

  #onKey(event, onOpen) {
    if (event.target !== this.#grid || event.ctrlKey || event.metaKey || event.altKey) return;
    const page = Math.max(1, Math.floor(this.#grid.clientHeight / ROW_HEIGHT) - 2);
    const steps = {
      ArrowDown: 1, j: 1, ArrowUp: -1, k: -1,
      PageDown: page, PageUp: -page, End: Infinity, Home: -Infinity,
    };
    const place = this.#shown.findIndex((job) => job.id === this.#cursor);
    if (event.key in steps) this.#moveTo(place + steps[event.key]);
    else if (event.key === "Enter" && place >= 0) onOpen(this.#cursor);
    else return;
    event.preventDefault();
  }

  #moveTo(wanted) {
    const place = Math.max(0, Math.min(wanted, this.#shown.length - 1));
    this.#cursor = this.#shown[place]?.id ?? "";
    // The header covers one row.
    const lowest = (place + 2) * ROW_HEIGHT - this.#grid.clientHeight;
    this.#grid.scrollTop = Math.min(Math.max(this.#grid.scrollTop, lowest), place * ROW_HEIGHT);
    this.draw();
  }
}

/** The tasks that are done, as a number and in a bar that also has the failed and running ones. */
function progressOf(tasks) {
  const parts = Object.entries({ done: "succeeded", failed: "failed", running: "running" }).map(([name, look]) => {
    const part = element(`span.mark.${look}`);
    part.style.width = percent(tasks[name] / tasks.total);
    return part;
  });
  const title = ["done", "running", "failed", "cancelled", "waiting"].map((name) => `${tasks[name]} ${name}`).join(", ");
  return withAttributes(element("span.progress", `${tasks.done}/${tasks.total}`, element("span", parts)), { title });
}

/** `worker:gpu` asks for exactly that worker; a bare word may be anywhere. */
function testFor(word) {
  const [field, value] = word.split(":");
  if (value === undefined || !SEARCHED.includes(field)) return (job) => job.words.includes(word);
  return (job) => !value || job[field]?.toLowerCase().split(",").includes(value);
}

export function onKeyed(parent, type, handle) {
  parent.addEventListener(type, (event) => {
    const keyed = event.target.closest("[data-key]");
    if (keyed && !event.button) handle(keyed.dataset.key);
  });
}
