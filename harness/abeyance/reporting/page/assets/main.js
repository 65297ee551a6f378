// The address, which says what is open, and the keyboard.

/** Browsers drop changes of the address that come as fast as a held key repeats. */
const ADDRESS_DELAY = 100;

let current = null;
let currentSide = null;
let view = null;
let pending = null;

/** Choosing an event replaces the address, so that Back goes to the scenario before and not through every event. */
function noteEvent() {
  clearTimeout(pending);
  pending = setTimeout(writeEvent, ADDRESS_DELAY);
}

function writeEvent() {
  if (pending && view) history.replaceState(null, "", address(current, currentSide, view.chosen + 1));
  pending = null;
}

function go(hash) {
  writeEvent();
  history.pushState(null, "", hash);
  openAddressed();
}

async function openAddressed() {
  pending = null;
  const hash = location.hash;
  const { scenario: key, run, event } = Object.fromEntries(new URLSearchParams(hash.slice(1)));
  const scenario = hash ? scenarios.find((each) => each.key === key) : scenarios[0];
  const side = run ? scenario?.sides.find((each) => columns[each.column].label === run) : scenario?.worst;
  if (!hash && !scenario) return fill($("main"), el("p.notice", {}, "No scenario has a verdict."));
  if (!side) return showNothing(scenario, scenario ? `run ${run} of ${key}` : `scenario ${key ?? hash.slice(1)}`);
  if (side !== currentSide || !view) await open(scenario, side);
  if (hash !== location.hash || !view) return;
  const found = /^[1-9]\d*$/.test(event) && event <= view.events.length;
  view.turnTo(found ? event - 1 : view.first);
  $(".unmatched")?.remove();
  if (event !== undefined && !found) $("main").prepend(unmatched(`event ${event} in this scenario`));
}

const unmatched = (what) => el("p.notice.unmatched.inconclusive", { role: "alert" }, `This page has no ${what}.`);

function showNothing(instead, what) {
  mark(null, null);
  const other = instead ?? scenarios[0];
  fill($("main"), unmatched(what), other && el("p.again", {}, el("a", { href: address(other) }, `Open ${other.label}`)));
}

function mark(scenario, side) {
  current?.link.removeAttribute("aria-current");
  [current, currentSide, view] = [scenario, side, null];
  scenario?.link.setAttribute("aria-current", true);
  if (scenario?.link.isConnected) {
    // scrollIntoView would also move the point from which Tab starts.
    const [list, row] = [$("#scenarios").getBoundingClientRect(), scenario.link.getBoundingClientRect()];
    $("#scenarios").scrollTop += Math.min(0, row.top - list.top) + Math.max(0, row.bottom - list.bottom);
  }
  placeTabStop();
}

async function open(scenario, side) {
  const hadFocus = $("main").contains(document.activeElement);
  const scrolled = scenario === current ? $("main").scrollTop : 0;
  const timeline = el("section.history", { "aria-busy": true });
  mark(scenario, side);
  fill($("main"), sidePane(scenario, side, timeline)).scrollTop = 0;
  if (hadFocus) $("main").focus({ preventScroll: true });
  const lines = side.packed ? await unpack(side.packed) : [];
  if (!timeline.isConnected) return;
  if (lines.length > 1) {
    view = new HistoryView(lines, noteEvent);
    view.show(timeline);
  } else {
    fill(timeline, el("p.notice", {}, `No timeline: ${side.missing ?? "nothing was recorded"}`));
  }
  $("main").scrollTop = scrolled;
  timeline.setAttribute("aria-busy", false);
}

function stepScenario(direction) {
  const next = listed()[listed().indexOf(current) + direction];
  if (!next) return;
  go(address(next));
  next.link.focus();
}

function stepRun() {
  const sides = current?.sides ?? [];
  if (sides.length > 1) go(address(current, sides[(sides.indexOf(currentSide) + 1) % sides.length]));
}

const KEYS = {
  "/": () => $("#search").focus(),
  f: () => $(".filter")?.focus(),
  j: () => stepScenario(1),
  k: () => stepScenario(-1),
  r: stepRun,
  ArrowRight: () => view?.step(1),
  ArrowLeft: () => view?.step(-1),
  "]": () => view?.step(1, view.lanes[view.events[view.chosen].lane].events),
  "[": () => view?.step(-1, view.lanes[view.events[view.chosen].lane].events),
  v: () => view?.nextViolation(),
  "+": () => view?.magnify(2),
  "=": () => view?.magnify(2),
  "-": () => view?.magnify(1 / 2),
};
const KEYS_IN_LIST = { ...KEYS, ArrowDown: KEYS.j, ArrowUp: KEYS.k };

function onKey(event) {
  const keys = $("#scenarios").contains(document.activeElement) ? KEYS_IN_LIST : KEYS;
  if (event.target.type === "search") {
    if (event.key === "Enter" || event.key === "Escape") event.target.blur();
  } else if (Object.hasOwn(keys, event.key) && !(event.ctrlKey || event.metaKey || event.altKey)) {
    event.preventDefault();
    keys[event.key]();
  }
}

listScenarios();
showOutcome();
filterScenarios();
openAddressed();
$("#search").addEventListener("input", filterScenarios);
$("#skip").addEventListener("click", () => $("main").focus());
addEventListener("click", writeEvent, { capture: true }); // Before a link leaves this address.
addEventListener("keydown", onKey);
addEventListener("hashchange", openAddressed);
addEventListener("resize", () => view?.draw());
