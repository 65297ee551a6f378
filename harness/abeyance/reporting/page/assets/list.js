// The runs' answers, and the list of scenarios. A scenario has a side for each run that has it.

const VERDICTS = ["failed", "inconclusive", "known defect", "not run", "passed"];
const SIGNS = { failed: "✕", inconclusive: "?", "known defect": "!", "not run": "–", passed: "✓" };
/** The changes that put a scenario first, in their order. */
const CHANGES = ["regressed", "fixed", "undecided", "not seen", "intermittent in the baseline", "differs"];

const $ = (selector) => document.querySelector(selector);
const { answer, missing, columns, scenarios, table } = JSON.parse($("#data").textContent);
const several = columns.length > 1;
const nameOf = (scenario) => scenario.id.replace(/^.*?::/s, "");
const fileOf = (scenario) => scenario.id.split("::")[0];
const sign = (verdict) => el(`span.sign.${verdict}`, { role: "img", "aria-label": verdict }, SIGNS[verdict]);
const having = (mark) => scenarios.filter((each) => each.verdict === mark || each.change === mark);
const wanted = new Set();

function showOutcome() {
  const some = (mark) => having(mark).length > 0;
  const tones = ["passed", "failed", "failed", "inconclusive"];
  $("header").className = !answer.status && (some("known defect") || some("failed")) ? "known-defect" : tones[answer.status];
  fill($("#outcome"), answer.word[0].toUpperCase() + answer.word.slice(1));
  const line = (column, run) => el("p", {},
    several && el("b", {}, `${column.label}  `),
    (several || column.runs.length > 1) && (!columns[0].baseline || column.baseline) &&
      [el(`span.answer.${tones[run.status]}`, {}, run.line), " · "],
    run.command && [el("code", {}, run.command), " · "],
    [...run.versions, run.backend, run.date.replace("T", " ").replace("+00:00", " UTC")].filter(Boolean).join(" · "),
    run.problems.map((text) => el("span.caution", {}, text)),
    run.complete === null && el("span.caution", {},
      "Judged from histories alone, with no conformance.json: a scenario that left no history is missing here."));
  fill($("#runs"), missing.map((text) => el("p", {}, el("span.caution", {}, text))),
    columns.map((column) => column.runs.map((run) => line(column, run))),
    columns.length === 2 && !columns[0].baseline && scenarios.some((each) => each.change) &&
      el("p", {}, `The baseline for what regressed and what was fixed is ${columns[0].label}.`));
  fill($("#verdicts"), [...CHANGES, ...VERDICTS].filter(some).map((mark) => el(`button.${mark}`, {
    "aria-pressed": false,
    onclick({ currentTarget }) {
      if (!wanted.delete(mark)) wanted.add(mark);
      currentTarget.setAttribute("aria-pressed", wanted.has(mark));
      filterScenarios();
    },
  }, `${having(mark).length} ${mark}`)));
  $("#run-key").hidden = !several;
  if (table) showTable();
}

function showTable() {
  fill($("#table"), el("details", { open: "" }, el("summary", {}, table.totals), el("div", { tabindex: 0 },
    table.shifts.map((text) => el("p", {}, text)),
    el("table", {}, el("tr", {}, table.heads.map((text) => el("th", { scope: "col" }, text))),
      table.rows.map((row) => el("tr", {}, row.map(([verdict, lines]) =>
        el(`td.${verdict || "not run"}`, {}, lines.map((line) => el("div", {}, line))))))))));
}

function listScenarios() {
  const gravity = (each) => VERDICTS.indexOf(each.verdict);
  const urgency = (each) => (CHANGES.includes(each.change) ? CHANGES.indexOf(each.change) : CHANGES.length);
  const { compare } = new Intl.Collator("en", { numeric: true });
  distinguish(columns, (column) => column.name);
  for (const scenario of scenarios) {
    // The side that opens first, and whose verdict is the row's: a pass never hides a failure.
    const own = scenario.sides.filter((side) => !columns[side.column].baseline);
    scenario.worst = own.reduce((worst, side) => (gravity(side) <= gravity(worst) ? side : worst));
    Object.assign(scenario, { id: scenario.worst.id, verdict: scenario.worst.verdict });
  }
  distinguish(scenarios, (each) => each.id);
  for (const scenario of scenarios) scenario.key = scenario.label.toWellFormed();
  distinguish(scenarios, (each) => nameOf(each).replace(/^test_/, "").replaceAll("_", " "),
    (each) => each.worst.suite, (each) => fileOf(each).split("/").at(-1), fileOf, (each) => each.worst.history);
  scenarios.sort((a, b) => urgency(a) - urgency(b) || gravity(a) - gravity(b) || compare(a.id, b.id));
  for (const scenario of scenarios) {
    const { id, label, change, reason, verdict, sides, worst } = scenario;
    const why = reason || worst.headline;
    const signs = columns.map((_, n) => sides.find((side) => side.column === n))
      .map((side) => (side ? sign(side.verdict) : el("span.sign")));
    scenario.words = [id, change, reason,
      ...sides.flatMap((side) => [side.profile, side.verdict, side.text, several ? columns[side.column].label : ""])].join(" ");
    scenario.link = el(`a.${verdict}`, { href: address(scenario), title: id },
      el("span.signs", {}, signs), el("span.name", {}, label),
      (change || why) && el("span.why", {}, change && el(`b.change.${change}`, {}, change), change && why && " · ", why));
  }
}

function filterScenarios() {
  const shown = scenarios.filter((each) =>
    (!wanted.size || wanted.has(each.verdict) || wanted.has(each.change)) && matches($("#search").value, each.words));
  fill($("#scenarios"), shown.map((each) => el("li", {}, each.link)), !shown.length && el("li.none.kind", {}, "No scenario"));
  placeTabStop();
}

const listed = () => scenarios.filter((each) => each.link.isConnected);

/** The whole list is one stop for the Tab key. */
function placeTabStop() {
  const stop = $("#scenarios [aria-current]") ?? $("#scenarios a");
  for (const { link } of scenarios) link.tabIndex = link === stop ? 0 : -1;
}

function address(scenario, side, event) {
  const parts = { scenario: scenario.key, run: several && side ? columns[side.column].label : undefined, event };
  return `#${new URLSearchParams(Object.entries(parts).filter(([, value]) => value !== undefined))}`;
}
