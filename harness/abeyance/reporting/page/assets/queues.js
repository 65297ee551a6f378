// The queue view's rows: use against quota for each flavor and resource, and each wait.

function queueRows(view) {
  const waits = view.queues.flatMap((queue) => queue.waits).sort((a, b) => a.from - b.from);
  const lane = (wait) => view.lanes[view.events[wait.from].lane];
  distinguish(waits, (wait) => `waits ${brief(lane(wait).name)}`, (wait) => lane(wait).cluster,
    (wait) => brief(lane(wait).namespace));
  return view.queues.flatMap((queue) => [
    headingRow(
      queue.name ? [`${queue.kind} `, el("b", {}, brief(queue.name))] : "No ClusterQueue",
      queue.cohort && ` in cohort ${brief(queue.cohort)}`,
      view.clusters.length > 1 && `, on cluster ${queue.cluster}`),
    ...queue.pools.map((pool) => poolRow(view, pool)),
    ...queue.waits.toSorted((a, b) => a.from - b.from).map((wait) => waitRow(view, wait)),
  ]);
}

function poolRow(view, { flavor, resource, steps }) {
  const peak = steps.reduce((most, [, used, quota]) => Math.max(most, used, quota), 0);
  const line = (height) => steps.map((step, n) => {
    const [x, y] = [view.scale.clamped(step[0]) * 1000, 100 - (height(step) / (peak || 1)) * 100];
    return n ? `H${x}V${y}` : `M${x} 100V${y}`;
  }).join("") + "H1000";
  const draw = () => {
    const [, used, quota] = steps.findLast(([at]) => at <= view.chosen) ?? [0, 0, 0];
    return trackRow("div.row.pool",
      [el("div", {}, resource, " ", el("span.kind", {}, brief(flavor))),
        el("div.amount", {}, el("b", {}, quantity(used)), ` of ${quantity(quota)} `,
          el("span.kind", {}, `at ${seconds(view.events[view.chosen].t)}`))],
      `${resource} of flavor ${flavor}`,
      el("svg", { viewBox: "0 0 1000 100", preserveAspectRatio: "none", "aria-hidden": true },
        el("path.above", { d: `${line(([, amount]) => amount)}V100Z` }),
        el("path.used", { d: `${line(([, amount, limit]) => Math.min(amount, limit))}V100Z` }),
        el("path.quota", { d: line(([, , limit]) => limit) })),
      peak > 0 && el("span.level.top", {}, quantity(peak)), el("span.level", {}, 0));
  };
  return { height: 2 * ROW + 4, draw };
}

function waitRow(view, wait) {
  const { events, lanes, scale } = view;
  const length = seconds(events[wait.to ?? scale.last].t - events[wait.from].t);
  const name = lanes[events[wait.from].lane].name;
  const title = `${name} waited ${length}: ${wait.ending}${wait.why && `\n${wait.why}`}`;
  const draw = () => {
    const [left, right] = [scale.clamped(wait.from), scale.clamped(wait.to ?? scale.last)];
    const side = right < 0.75 ? { left: percent(right) } : { right: percent(1 - (left > 0.25 ? left : right)) };
    return trackRow("div.row.wait", clipped(wait, "waits"), title,
      stretch(scale, "div.bar.held", wait.from, wait.to, { title, onclick: () => view.choose(wait.to ?? wait.from) }),
      el("span.caption", { style: side }, `${length}, ${wait.ending}`));
  };
  return { height: ROW, draw };
}

function quantity(amount) {
  for (const [unit, size] of [["Ei", 2 ** 60], ["Pi", 2 ** 50], ["Ti", 2 ** 40], ["Gi", 2 ** 30], ["Mi", 2 ** 20],
    ["T", 1e12], ["G", 1e9], ["M", 1e6]]) {
    if (amount && amount % size === 0) return `${amount / size}${unit}`;
  }
  return Number.isInteger(amount) ? `${amount}` : `${+(amount * 1000).toFixed(6)}m`;
}
