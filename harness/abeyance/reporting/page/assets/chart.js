// What the timeline and the queue view share: the horizontal scale, and rows of a label beside a track.

const ROW = 22;
const MAX_ZOOM = 4096;

/** From an event's number to a fraction of the track's width, by its time or evenly by its order. */
class Scale {
  constructor(events) {
    this.events = events;
    this.last = events.length - 1;
    this.byTime = true;
    this.zoom = 1;
    this.start = 0;
  }

  whole(at) {
    if (!this.byTime) return at / (this.last || 1);
    const first = this.events[0].t;
    return (this.events[at].t - first) / (this.events[this.last].t - first || 1);
  }

  x(at) {
    return (this.whole(at) - this.start) * this.zoom;
  }

  clamped(at) {
    return Math.min(1, Math.max(0, this.x(at)));
  }

  inSight(at) {
    return Math.abs(this.x(at) - 0.5) <= 0.5001;
  }

  centre(at) {
    this.moveTo(this.whole(at) - 0.5 / this.zoom);
  }

  moveTo(start) {
    this.start = Math.min(1 - 1 / this.zoom, Math.max(0, start));
  }

  magnify(factor, at) {
    this.zoom = Math.min(MAX_ZOOM, Math.max(1, this.zoom * factor));
    this.centre(at);
  }

  /** Pairs of a fraction and a label, with at most `room` steps between them. */
  ticks(room) {
    if (!this.byTime) {
      const places = [...Array(room + 1).keys()].map((n) => Math.round((this.start + n / room / this.zoom) * this.last));
      return [...new Set(places)].filter((at) => this.inSight(at)).map((at) => [this.x(at), seconds(this.events[at].t)]);
    }
    const length = this.events[this.last].t - this.events[0].t || 1;
    const [from, width] = [this.events[0].t + this.start * length, length / this.zoom];
    const power = 10 ** Math.floor(Math.log10(width / room));
    const step = power * [1, 2, 5, 10].find((each) => width / (each * power) <= room);
    const ticks = [];
    for (let n = Math.ceil(from / step); n * step <= from + width; n++) {
      ticks.push([(n * step - from) / width, `${+(n * step).toFixed(6)} s`]);
    }
    return ticks;
  }
}

/** An element that stretches from one event to another, or to the end; nothing if that is out of sight. */
function stretch(scale, selector, from, to, properties = {}) {
  const end = to ?? scale.last;
  if (scale.x(end) < 0 || scale.x(from) > 1) return null;
  const [left, right] = [scale.clamped(from), scale.clamped(end)];
  return el(selector, { style: { left: percent(left), width: percent(right - left) }, ...properties });
}

function trackRow(selector, label, title, ...marks) {
  return el(selector, {}, el("div.label", { title }, label), el("div.track", {}, ...marks));
}

function headingRow(...text) {
  return { height: ROW + 4, draw: () => el("div.row.heading", {}, ...text) };
}

/** Rows under an axis, with the holds, the faults, the violations and the chosen event drawn across them. */
class Chart {
  constructor(view, name) {
    this.view = view;
    this.list = new Rows("div.lanes", { "aria-label": name });
    this.axis = el("div.track");
    this.across = el("div.track");
    this.node = el(`div.chart.${name.toLowerCase()}`, {},
      el("div.axis", {}, this.axis), this.list.node, el("div.across", {}, this.across));
    this.followDrags();
  }

  followDrags() {
    const { node, view } = this;
    const pan = (pixels) => {
      view.scale.moveTo(view.scale.start + pixels / this.axis.clientWidth / view.scale.zoom);
      view.draw();
    };
    let last = null;
    node.onpointerdown = (event) => { last = view.scale.zoom > 1 ? event.clientX : null; };
    node.onpointerup = node.onpointercancel = () => { last = null; };
    node.onpointermove = ({ clientX, pointerId, buttons }) => {
      // A hand that shakes a little is still clicking.
      if (last === null || !buttons || (!node.hasPointerCapture(pointerId) && Math.abs(clientX - last) < 4)) return;
      node.setPointerCapture(pointerId);
      pan(last - clientX);
      last = clientX;
    };
    node.onwheel = (event) => {
      if (view.scale.zoom === 1 || Math.abs(event.deltaX) <= Math.abs(event.deltaY)) return;
      event.preventDefault();
      pan(event.deltaX);
    };
  }

  draw() {
    const { scale, events, spans, violations, chosen } = this.view;
    const rule = (selector, at) => scale.inSight(at) && el(selector, { style: { left: percent(scale.x(at)) } });
    this.node.classList.toggle("zoomed", scale.zoom > 1);
    const room = Math.min(8, Math.max(3, Math.floor(this.axis.clientWidth / 55)));
    fill(this.axis, scale.ticks(room).map(([x, text]) => el("span", { style: { left: percent(x) } }, text)));
    fill(this.across,
      spans.map((span) => stretch(scale, `div.band.${events[span.from].what}`, span.from, span.to)),
      thinned(scale, violations).map((at) => rule(`div.rule.${tone(events[at])}`, at)),
      rule("div.rule.cursor", chosen));
    this.list.draw();
  }
}

/** Those in sight, and of any that would cover one another only the first that matters most. */
function thinned(scale, places, weight = () => 0) {
  const slots = new Map();
  for (const at of places) {
    const slot = Math.round(scale.x(at) * 500);
    if (scale.inSight(at) && (!slots.has(slot) || weight(at) > weight(slots.get(slot)))) slots.set(slot, at);
  }
  return [...slots.values()];
}

const tone = (event) => (event.defect ? "known-defect" : event.what === "violation" ? "failed" : "");
