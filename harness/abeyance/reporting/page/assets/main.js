// The verdicts, the list of scenarios, and the keyboard.

const VERDICTS = ["failed", "inconclusive", "known defect", "not run", "passed"];
const SIGNS = { failed: "✕", inconclusive: "?", "known defect": "!", "not run": "–", passed: "✓" };

const $ = (selector) => document.querySelector(selector);
const { answer, missing, runs, scenarios } = JSON.parse($("#data").textContent);
const nameOf = (scenario) => scenario.id.replace(/^.*?::/s, "");
const having = (verdict) => scenarios.filter((each) => each.verdict === verdict);
const wanted = new Set();
let current = null;
let view = null;

function showOutcome() {
  const some = (verdict) => having(verdict).length > 0;
  const excused = some("known defect") || some("failed");
  $("header").className = [excused ? "known-defect" : "passed", "failed", "failed", "inconclusive"][answer.status];
  fill($("#outcome"), answer.word[0].toUpperCase() + answer.word.slice(1));
  fill($("#runs"), missing.map((text) => el("p", {}, el("span.caution", {}, text))), runs.map((run) => el("p", {},
    runs.length > 1 && el("b", {}, `${run.name}  `),
    run.command && [el("code", {}, run.command), " · "],
    [...run.versions, run.backend, run.date.replace("T", " ").replace("+00:00", " UTC")].filter(Boolean).join(" · "),
    run.problems.map((text) => el("span.caution", {}, text)),
    run.complete === null && el("span.caution", {},
      "Judged from histories alone, with no conformance.json: a scenario that left no history is missing here."))));
  fill($("#verdicts"), VERDICTS.filter(some).map((verdict) => el(`button.${verdict}`, {
    "aria-pressed": false,
    onclick({ currentTarget }) {
      if (!wanted.delete(verdict)) wanted.add(verdict);
      currentTarget.setAttribute("aria-pressed", wanted.has(verdict));
      filterScenarios();
    },
  }, `${having(verdict).length} ${verdict}`)));
}

function listScenarios() {
  const { compare } = new Intl.Collator("en", { numeric: true });
  scenarios.sort((a, b) => VERDICTS.indexOf(a.verdict) - VERDICTS.indexOf(b.verdict) || compare(a.id, b.id));
  const taken = new Map();
  for (const scenario of scenarios) {
    const run = runs.length > 1 ? runs[scenario.run].name : "";
    const count = taken.set(run + scenario.id, (taken.get(run + scenario.id) ?? 0) + 1).get(run + scenario.id);
    const key = [run, scenario.id, count > 1 && count].filter(Boolean).join("/");
    scenario.hash = `#${encodeURIComponent(key.toWellFormed())}`;
    scenario.words = [scenario.id, scenario.profile, scenario.verdict, scenario.text, run].join(" ");
    scenario.link = el(`a.${scenario.verdict}`, { href: scenario.hash, title: scenario.id },
      el("span.sign", { role: "img", "aria-label": scenario.verdict }, SIGNS[scenario.verdict]),
      el("span.name", {}, nameOf(scenario).replace(/^test_/, "").replaceAll("_", " ")),
      (run || scenario.headline) && el("span.why", {}, [run, scenario.headline].filter(Boolean).join(" · ")));
  }
}

function filterScenarios() {
  const shown = scenarios.filter((each) =>
    (!wanted.size || wanted.has(each.verdict)) && matches($("#search").value, each.words));
  fill($("#scenarios"), shown.map((each) => el("li", {}, each.link)), !shown.length && el("li.kind", {}, "No scenario"));
}

async function open(scenario) {
  if (!scenario || scenario === current) return;
  current?.link.removeAttribute("aria-current");
  [current, view] = [scenario, null];
  scenario.link.setAttribute("aria-current", true);
  scenario.link.scrollIntoView({ block: "nearest" });
  const judged = Object.entries(scenario.judged);
  const history = el("section.history", { "aria-busy": true });
  fill($("main"),
    el("h2", {}, el(`span.verdict.${scenario.verdict}`, {}, scenario.verdict), nameOf(scenario)),
    el("p.kind", {}, [scenario.id.split("::")[0], scenario.profile, runs.length > 1 && runs[scenario.run].name]
      .filter(Boolean).join(" · ")),
    scenario.text && el(`pre.explanation.${scenario.verdict}`, { tabindex: 0 }, scenario.text),
    !scenario.text && scenario.account.length > 0 && el("pre.explanation", { tabindex: 0 }, scenario.account.join("\n")),
    scenario.notices.map((notice) => el("p.notice", {}, notice)),
    history,
    scenario.screenshots.map(({ name, png }) => el("figure", {},
      el("figcaption", {}, name), el("img", { src: `data:image/png;base64,${png}`, alt: name }))),
    judged.length > 0 && el("details.judged", {},
      el("summary", {}, `${judged.filter(([, count]) => count).length} of ${judged.length} invariants found subjects`),
      el("table", {}, judged.map(([id, count]) => el(`tr.${count ? "" : "kind"}`, {}, el("td", {}, count), el("td", {}, id))))),
  ).scrollTop = 0;
  const lines = scenario.packed ? await unpack(scenario.packed) : [];
  if (scenario !== current) return;
  if (lines.length > 1) {
    view = new HistoryView(lines);
    view.show(history);
  } else {
    fill(history, el("p.notice", {}, `No timeline: ${scenario.missing ?? "nothing was recorded"}`));
  }
  history.setAttribute("aria-busy", false);
}

function stepScenario(direction) {
  const shown = scenarios.filter((each) => each.link.isConnected);
  const next = shown[shown.indexOf(current) + direction];
  if (!next) return;
  open(next);
  next.link.focus();
  location.replace(next.hash);
}

const KEYS = {
  "/": () => $("#search").focus(),
  f: () => $(".filter")?.focus(),
  j: () => stepScenario(1),
  k: () => stepScenario(-1),
  ArrowRight: () => view?.step(1),
  ArrowLeft: () => view?.step(-1),
  "]": () => view?.step(1, view.lanes[view.events[view.chosen].lane].events),
  "[": () => view?.step(-1, view.lanes[view.events[view.chosen].lane].events),
  v: () => view?.nextViolation(),
  "+": () => view?.magnify(2),
  "=": () => view?.magnify(2),
  "-": () => view?.magnify(1 / 2),
};

function onKey(event) {
  if (event.target.type === "search") {
    if (event.key === "Enter" || event.key === "Escape") event.target.blur();
  } else if (Object.hasOwn(KEYS, event.key) && !(event.ctrlKey || event.metaKey || event.altKey)) {
    event.preventDefault();
    KEYS[event.key]();
  }
}

const openAddressed = () => open(scenarios.find((each) => each.hash === location.hash) ?? scenarios[0]);

showOutcome();
listScenarios();
filterScenarios();
openAddressed();
$("#search").addEventListener("input", filterScenarios);
addEventListener("keydown", onKey);
addEventListener("hashchange", openAddressed);
addEventListener("resize", () => view?.draw());
