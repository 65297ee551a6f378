// The Kubernetes Events and operators' log lines that were gathered after a violation.

function remarkPanes(remarks, severalClusters) {
  const panes = new Map();
  for (const { t, cluster, what, source, text } of remarks) {
    const title = (what === "log" ? `Log of ${source}` : "Kubernetes Events") + (severalClusters ? ` on ${cluster}` : "");
    if (!panes.has(title)) panes.set(title, []);
    panes.get(title).push(`${t === null ? "" : `${t.toFixed(3)}s  `}${what === "log" ? "" : `${source}  `}${text}`);
  }
  return [...panes].map(([title, lines]) => {
    const pre = el("pre", { tabindex: 0, role: "region", "aria-label": title });
    const show = (query) => fill(pre, lines.filter((line) => matches(query, line)).map((line) => el("span", {}, `${line}\n`)));
    show("");
    return el("details.remarks", {},
      el("summary", {}, `${title} (${lines.length})`),
      el("input", { type: "search", placeholder: "Filter lines", "aria-label": `Filter: ${title}`,
        oninput: ({ target }) => show(target.value) }),
      pre);
  });
}
