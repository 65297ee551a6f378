// One event in full: for a change, the fields that it changed.

function detail(view, at) {
  const event = view.events[at];
  const lane = view.lanes[event.lane];
  const cluster = lane.cluster || event.cluster;
  const facts = [seconds(event.t), cluster && `cluster ${cluster}`, event.by && `by ${event.by}`];
  const heading = [
    el(`h4.${tone(event)}`, {}, event.lane ? `${lane.kind} ${lane.name} ${event.what}` : event.text),
    el("p.kind", {}, [event.defect && `known defect ${event.defect}`, ...facts].filter(Boolean).join(" · ")),
  ];
  if (event.what === "violation") return [heading, el("pre", {}, event.summary), evidence(view, event)];
  if (!event.lane) return [heading, differences({}, event.data ?? {})];
  const object = view.object(at);
  const whole = el("pre", {}, JSON.stringify(object, null, 2));
  if (event.previous === null) return [heading, whole];
  return [heading, differences(view.object(event.previous), object),
    el("details", {}, el("summary", {}, "The whole object"), whole)];
}

function evidence(view, violation) {
  return el("ol.evidence", {}, violation.evidence.map((at) => {
    const { t, lane, text, what } = view.events[at];
    return el("li", {}, el("button", { onclick: () => view.choose(at) },
      `${seconds(t)}  ${view.lanes[lane].label}: ${text || what}`));
  }));
}

function differences(before, after) {
  const [old, fresh] = [new Map(leaves(before)), new Map(leaves(after))];
  const paths = [...new Set([...fresh.keys(), ...old.keys()])]
    .filter((path) => old.get(path) !== fresh.get(path) && path !== "metadata.resourceVersion");
  return el("table.changes", {}, paths.map((path) => el("tr", {},
    el("th", {}, path.split(/(?=[.[])/).map((part) => [part, el("wbr")])),
    el("td", {}, old.has(path) && [el("del", {}, old.get(path)), " "], fresh.has(path) && el("ins", {}, fresh.get(path))))));
}

/** Pairs of a path and a value. A list's entries go by their type or name where that tells them apart. */
function* leaves(value, path = "") {
  if (value === null || typeof value !== "object" || !Object.keys(value).length) {
    if (path) yield [path, JSON.stringify(value)];
  } else if (Array.isArray(value)) {
    const names = value.map((each) => each?.type ?? each?.name);
    const named = !names.includes(undefined) && new Set(names).size === names.length;
    for (const [n, each] of value.entries()) yield* leaves(each, `${path}[${named ? names[n] : n}]`);
  } else {
    for (const [key, each] of Object.entries(value)) yield* leaves(each, path ? `${path}.${key}` : key);
  }
}
