// The timeline's rows: the scenario's own doings, each hold, fault and unmet obligation, and a lane for each object of each cluster.

/** A name without the tag that makes it its scenario's own. */
const brief = (name) => name.replace(/^ab-[0-9a-f]{6}-/, "");
const subject = (lane) => `${lane.kind} ${brief(lane.name)}`.trim();

function timelineRows(view) {
  const { lanes, events, spans, clusters, shown } = view;
  const byLane = lanes.map(() => []);
  for (const at of shown) byLane[events[at].lane].push(at);
  const groups = alike(events, spans);
  distinguish(groups, (group) => spanName(events, group), (group) => events[group[0].from].cluster,
    (group) => events[group[0].from].data.component);
  const rows = [laneRow(view, 0, byLane[0]), ...groups.map((group) => spanRow(view, group))];
  if (view.obligations.length) rows.push(headingRow("obligations"));
  distinguish(view.obligations, (each) => `${standing(each)} ${each.subject.split(" ").map(brief).join(" ")}`,
    (each) => each.cluster, (each) => each.id);
  for (const each of view.obligations) rows.push(obligationRow(view, each));
  for (const cluster of new Set([...clusters, ...lanes.slice(1).map((lane) => lane.cluster)])) {
    const own = [...lanes.keys()].filter((n) => n > 0 && lanes[n].cluster === cluster && byLane[n].length);
    if (own.length) rows.push(headingRow("cluster ", el("b", {}, cluster)));
    for (const n of own) rows.push(laneRow(view, n, byLane[n]));
  }
  return rows;
}

function laneRow(view, number, places) {
  const lane = view.lanes[number];
  const weight = (at) => (at === view.chosen ? 3 : view.blame.has(at) ? 2 : view.events[at].text ? 1 : 0);
  const draw = () => trackRow(
    `div.row.lane.${view.events[view.chosen].lane === number ? "current" : ""}`,
    clipped(lane, lane.kind),
    `${lane.kind} ${lane.name}${lane.namespace && ` in ${lane.namespace}`}`,
    phases(view, lane.events).map(([state, from, to]) => stretch(view.scale, `div.bar.${state}`, from, to)),
    thinned(view.scale, places, weight).map((at) => dot(view, at)));
  return { height: number ? ROW : ROW + 6, lane: number, draw };
}

/** [state, from, to] for each stretch in which an object's state stayed the same. */
function phases({ events }, places) {
  const turns = places.filter((at, n) => events[at].state !== events[places[n - 1]]?.state);
  return turns.map((at, n) => [events[at].state, at, turns[n + 1]]).filter(([state]) => state !== "gone");
}

/** The holds and faults, in groups that share a lane: shaking makes dozens of faults of a few kinds. */
function alike(events, spans) {
  const groups = new Map();
  for (const span of spans) {
    const { what, text, cluster, data } = events[span.from];
    const key = [cluster, what === "fault" ? [data.kind, data.component] : text].join();
    groups.set(key, [...(groups.get(key) ?? []), span]);
  }
  return [...groups.values()];
}

function spanName(events, spans) {
  const { what, data, text: first } = events[spans[0].from];
  const text = spans.every(({ from }) => events[from].text === first) ? first : `${data.kind}, ${spans.length} times`;
  return `${what} ${text.replace(/^hold /, "")}`;
}

function spanRow(view, spans) {
  const { what, cluster } = view.events[spans[0].from];
  const draw = () => trackRow("div.row.span", clipped(spans, what), `${spans.label}, on cluster ${cluster}`,
    spans.map(({ from, to }) =>
      stretch(view.scale, `div.bar.${what}`, from, to, { title: view.events[from].text, onclick: () => view.choose(from) })));
  return { height: ROW, draw };
}

const standing = (obligation) => (obligation.broken ? "broken" : "open");

function obligationRow(view, obligation) {
  const { id, summary, broken, violation, from, to } = obligation;
  const colour = broken ? tone(view.events[violation] ?? { what: "violation" }) : "inconclusive";
  const title = `${id}: ${summary.replace(/:$/, "")}`;
  const draw = () => trackRow("div.row.obligation", clipped(obligation, standing(obligation)), title,
    stretch(view.scale, `div.bar.${colour}`, from, to, { title, onclick: () => view.choose(violation ?? from) }));
  return { height: ROW, draw };
}

function dot(view, at) {
  const event = view.events[at];
  const blame = view.blame.has(at) ? `blamed.${view.blame.get(at)}` : "";
  return el(`div.dot.is-${slug(event.what)}.${event.text ? "" : "minor"}.${blame}.${at === view.chosen ? "chosen" : ""}`, {
    style: { left: percent(view.scale.x(at)) },
    title: `${seconds(event.t)}  ${event.text || event.what}`,
    onclick: () => view.choose(at),
  });
}

function eventRows(view) {
  return view.shown.map((at) => ({
    height: ROW,
    at,
    draw() {
      const event = view.events[at];
      return el(`div.row.event.${view.blame.get(at) ?? ""}.${at === view.chosen ? "current" : ""}`,
        { onclick: () => view.choose(at) },
        el("span.time", {}, event.t.toFixed(3)),
        el("span.subject", {}, event.lane ? clipped(view.lanes[event.lane]) : el("span.kind", {}, event.what)),
        el(`span.${event.text ? "" : "kind"}`, { title: event.text }, event.text || event.what));
    },
  }));
}
