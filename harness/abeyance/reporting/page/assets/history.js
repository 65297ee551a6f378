// One scenario's history: its charts, its filter, and which event is chosen.

async function unpack(packed) {
  const text = atob(packed);
  const bytes = new Uint8Array(text.length);
  for (let n = 0; n < text.length; n++) bytes[n] = text.charCodeAt(n);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return (await new Response(stream).text()).split("\n");
}

const legend = (entries) => el("span.legend", {}, Object.entries(entries).map(([name, text]) =>
  el("span", {}, el(`i.${name}`), text)));

class HistoryView {
  /** `lines` is the timeline, then each event's object. `onChoice` is called when the reader chooses an event. */
  constructor(lines, onChoice) {
    Object.assign(this, JSON.parse(lines[0]));
    this.object = (at) => JSON.parse(lines[at + 1]);
    this.scale = new Scale(this.events);
    this.onChoice = onChoice;
    distinguish(this.lanes, subject, (lane) => lane.cluster, (lane) => brief(lane.namespace));
    for (const lane of this.lanes) lane.events = [];
    this.events.forEach((event, at) => event.lane && this.lanes[event.lane].events.push(at));
    this.violations = [...this.events.keys()].filter((at) => this.events[at].what === "violation");
    /** The violations and their evidence, each with its colour. */
    this.blame = new Map(this.violations.flatMap((at) =>
      [at, ...this.events[at].evidence].map((each) => [each, tone(this.events[at])])));
    this.first = this.violations.find((at) => !this.events[at].defect) ?? this.violations[0] ?? this.scale.last;
    this.chosen = this.first;

    this.timeline = new Chart(this, "Timeline");
    this.queueChart = new Chart(this, "Queues");
    this.queueChart.list.set(queueRows(this));
    this.list = new Rows("div.events", { "aria-label": "Events" });
    this.detail = el("div.detail", { tabindex: 0, role: "region", "aria-label": "The chosen event", "aria-live": "polite" });
    this.count = el("span.kind.count");
  }

  /** Put it into `parent`, which must be on the page: only rows in sight are drawn. */
  show(parent) {
    const button = (text, name, onclick) => el("button", { "aria-label": name, title: name, onclick }, text);
    fill(parent,
      el("div.tools", {}, el("h3", {}, "Timeline"), this.count,
        el("input.filter", { type: "search", placeholder: "Filter events  ( f )", "aria-label": "Filter events",
          oninput: ({ target }) => this.filter(target.value) }),
        el("label", {}, el("input", { type: "checkbox", onchange: ({ target }) => this.spread(target.checked) }),
          " Space evenly"),
        button("−", "Zoom out", () => this.magnify(1 / 2)), button("+", "Zoom in", () => this.magnify(2))),
      this.timeline.node,
      legend({ held: "held or waiting", starting: "starting", running: "running or admitted", finished: "finished",
        hold: "hold", fault: "fault", failed: "violation", "known-defect": "known defect",
        ...(this.obligations.some((each) => !each.broken) && { inconclusive: "open obligation" }) }),
      el("div.inspect", {}, this.list.node, this.detail),
      this.queues.length > 0 && [
        el("div.tools", {}, el("h3", {}, "Queues")),
        this.queueChart.node,
        legend({ used: "reserved", above: "reserved above nominal quota", quota: "nominal quota", held: "waiting" })],
      remarkPanes(this.remarks, this.clusters.length > 1));
    this.filter("");
  }

  filter(query) {
    const words = ({ lane, what, text, by }) => {
      const { kind, name, namespace, cluster } = this.lanes[lane];
      return `${kind} ${name} ${namespace} ${cluster} ${what} ${text} ${by ?? ""}`;
    };
    this.shown = [...this.events.keys()].filter((at) => !query || matches(query, words(this.events[at])));
    fill(this.count, `${query && `${this.shown.length} of `}${this.events.length} events`);
    this.timeline.list.set(timelineRows(this));
    this.list.set(eventRows(this));
    this.choose(this.shown.includes(this.chosen) ? this.chosen : this.shown[0]);
  }

  choose(at) {
    const moved = (at ?? this.chosen) !== this.chosen;
    this.turnTo(at ?? this.chosen);
    if (moved) this.onChoice();
  }

  turnTo(at) {
    this.chosen = at;
    const { chosen, events } = this;
    if (!this.scale.inSight(chosen)) this.scale.centre(chosen);
    this.timeline.list.reveal(this.timeline.list.rows.find((row) => row.lane === events[chosen].lane));
    this.list.reveal(this.list.rows.find((row) => row.at === chosen));
    const hadFocus = this.detail.contains(document.activeElement);
    fill(this.detail, detail(this, chosen)).scrollTop = 0;
    if (hadFocus) this.detail.focus();
    this.draw();
  }

  /** Choose the next of `places` in that direction, if there is one. */
  step(direction, places = this.shown) {
    this.choose(direction > 0 ? places.find((at) => at > this.chosen) : places.findLast((at) => at < this.chosen));
  }

  nextViolation() {
    this.choose(this.violations.find((at) => at > this.chosen) ?? this.violations[0]);
  }

  spread(evenly) {
    this.scale.byTime = !evenly;
    this.magnify(1);
  }

  magnify(factor) {
    this.scale.magnify(factor, this.chosen);
    this.draw();
  }

  draw() {
    for (const each of [this.timeline, this.queueChart, this.list]) each.draw();
  }
}
