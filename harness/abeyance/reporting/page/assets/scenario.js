// The open scenario, as one run saw it.

function sidePane(scenario, side, timeline) {
  const judged = Object.entries(side.judged);
  const text = side.text || side.account.join("\n");
  return [
    el("h2", {}, el(`span.verdict.${side.verdict}`, {}, side.verdict), nameOf(side)),
    el("p.kind", {}, [fileOf(side), side.profile].filter(Boolean).join(" · ")),
    scenario.change && el(`p.notice.difference.${scenario.change}`, {},
      el("b.change", {}, scenario.change), scenario.reason && `: ${scenario.reason}`),
    several && el("div.sides", { role: "group", "aria-label": "Runs" }, scenario.sides.map((each) =>
      el(`a.${each.verdict}`, { href: address(scenario, each), ...(each === side && { "aria-current": true }) },
        `${columns[each.column].label}: ${each.verdict}`))),
    side.again && command(side.again),
    text && el(`pre.explanation.${side.text && side.verdict}`, { tabindex: 0 },
      text.split("\n").map((line) => el("span", {}, `${line}\n`))),
    side.notices.map((notice) => el("p.notice", {}, notice)),
    Array.isArray(side.shrunk.steps) && el("section.shrunk", {},
      el("h3", {}, "Shrunk steps"), el("p.kind", {}, side.shrunk.account), command(side.shrunk.replay),
      el("ol", { tabindex: 0 }, side.shrunk.steps.map((step) => el("li", {}, el("code", {}, step))))),
    timeline,
    side.screenshots.map(({ name, png }) => el("figure", {},
      el("figcaption", {}, name), el("img", { src: `data:image/png;base64,${png}`, alt: name }))),
    judged.length > 0 && el("details.judged", {},
      el("summary", {}, `${judged.filter(([, count]) => count).length} of ${judged.length} invariants had something to check`),
      el("table", {}, judged.map(([id, count]) => el(`tr.${count ? "" : "kind"}`, {}, el("td", {}, count), el("td", {}, id))))),
  ];
}

function command(text) {
  const code = el("code", {}, text);
  const copy = ({ currentTarget }) => {
    // navigator.clipboard is missing where a CI server gives out the page over plain HTTP.
    getSelection().selectAllChildren(code);
    fill(currentTarget, document.execCommand("copy") ? "Copied" : "Selected");
  };
  return el("p.again", {}, el("button", { onclick: copy, title: "Copy the command that runs it again" }, "Copy"), code);
}
