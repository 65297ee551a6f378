// Making elements. All text goes through `printable` into text nodes: nothing here parses markup.

const UNPRINTABLE = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

function printable(text) {
  return String(text).replace(UNPRINTABLE, (each) => `\\u${each.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** `el("div.row.open", {title, style, onclick}, ...children)`. Children that are false, null or "" are left out. */
function el(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const drawn = tag === "svg" || tag === "path";
  const node = drawn ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  node.classList.add(...classes.filter(Boolean).map(slug));
  for (const [name, value] of Object.entries(properties)) {
    if (name === "style") Object.assign(node.style, value);
    else if (typeof value === "function") node[name] = value;
    else node.setAttribute(name, printable(value));
  }
  return fill(node, ...children);
}

function fill(node, ...children) {
  node.replaceChildren();
  for (const child of children.flat(2)) {
    if (child || child === 0) node.append(child instanceof Node ? child : printable(child));
  }
  return node;
}

const slug = (text) => text.replace(/\W+/g, "-");
const percent = (fraction) => `${(fraction * 100).toFixed(3)}%`;
const seconds = (t) => `${t.toFixed(3)} s`;

/** Whether `text` has every word of `query`, in any case. */
function matches(query, text) {
  const lower = text.toLowerCase();
  return query.toLowerCase().split(/\s+/).every((word) => lower.includes(word));
}

/**
 * Give each item a `label` that no other has. `qualifiers` are tried in turn, each only where it tells items apart;
 * those that are alike even then are numbered. `tail` is the label's end, which must stay in sight when it is cut.
 */
function distinguish(items, name, ...qualifiers) {
  const split = (group, [qualify, ...rest], notes) => {
    if (group.length > 1 && qualify) {
      const parts = Map.groupBy(group, qualify);
      for (const [note, part] of parts) split(part, rest, parts.size > 1 && note ? [...notes, note] : notes);
      return;
    }
    group.forEach((item, n) => {
      const base = name(item);
      const note = (notes.length ? ` (${notes.join(", ")})` : "") + (group.length > 1 ? ` #${n + 1}` : "");
      Object.assign(item, { label: base + note, tail: (base.match(/-[^- ]{1,8}$/)?.[0] ?? "") + note });
    });
  };
  for (const group of Map.groupBy(items, name).values()) split(group, qualifiers, []);
}

/** A label that loses its middle, and not its end, where there is too little room. */
function clipped({ label, tail }, kind = "") {
  return [el("span.head", {}, el("span.kind", {}, kind), label.slice(kind.length, label.length - tail.length)),
    el("span.tail", {}, tail)];
}

/** A scrolling list that draws only the rows in sight. A row is `{height, draw()}`. */
class Rows {
  constructor(selector, properties) {
    this.content = el("div.rows");
    this.node = el(selector, { tabindex: 0, role: "group", onscroll: () => this.draw(), ...properties }, this.content);
    this.set([]);
  }

  set(rows) {
    let top = 0;
    for (const row of rows) {
      row.top = top;
      top += row.height;
    }
    this.rows = rows;
    this.content.style.height = `${top}px`;
  }

  reveal(row) {
    if (!row) return;
    const { scrollTop, clientHeight } = this.node;
    if (row.top < scrollTop || row.top + row.height > scrollTop + clientHeight) {
      this.node.scrollTop = row.top - clientHeight / 2;
    }
  }

  draw() {
    const [from, to] = [this.node.scrollTop - 100, this.node.scrollTop + this.node.clientHeight + 100];
    const inSight = this.rows.filter((row) => row.top + row.height > from && row.top < to);
    fill(this.content, inSight.map((row) => {
      const node = row.draw();
      Object.assign(node.style, { top: `${row.top}px`, height: `${row.height}px` });
      return node;
    }));
  }
}
