/**
 * The data that `mod.rs` writes. Its numbers are places in `strings`, but for a line's first.
 * @typedef {[number, number, number, number]} LineRow
 * @typedef {[number[], LineRow[]]} FindingRow
 * @typedef {[number, number, number, number, number, FindingRow[]]} ObjectRow
 * @typedef {{version: string, objects: ObjectRow[], problems: number[],
 *   rules: [string, string][], strings: string[]}} Data
 * @typedef {ReturnType<typeof readObject>} Judged
 * @typedef {Judged["findings"][number]} Finding
 * @typedef {Map<string, Map<string, number>>} Tallies How often each name came to each tone.
 */

const LEVELS = ["privileged", "baseline", "restricted"];
const OUTCOMES = ["denied", "warning", "audit", "waived"];
const BARS = 8;
const PAGE = 50;

/** @type {Data} */
const data = JSON.parse(byId("data").textContent ?? "");
const summaries = new Map(data.rules);
const objects = data.objects.map(readObject);
const findings = objects
  .flatMap((object) => object.findings)
  .sort((a, b) => OUTCOMES.indexOf(a.outcome) - OUTCOMES.indexOf(b.outcome));
const namespaces = tally(objects.filter((o) => o.level).map((o) => [o.namespace, o.level]));
const levels = new Map(
  [...namespaces].map(([name, tones]) => [name, LEVELS.find((l) => tones.has(l))]),
);
const filters = {
  search: field("search"),
  outcome: field("outcome"),
  level: field("level"),
  namespace: field("namespace"),
  rule: field("rule"),
};
let matching = findings;

showTotals();
showCharts();
offer(filters.outcome, OUTCOMES);
offer(filters.level, LEVELS);
offer(filters.namespace, [...new Set(objects.map((object) => object.namespace))].sort());
offer(filters.rule, [...new Set(findings.map((finding) => finding.rule))].sort());
listen();
applyFilters();

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} id */
function field(id) {
  return /** @type {HTMLInputElement | HTMLSelectElement} */ (byId(id));
}

/** @param {number} id */
function text(id) {
  return data.strings[id];
}

/** @param {number} number */
function count(number) {
  return number.toLocaleString("en");
}

/**
 * Strings among the children become text, never markup.
 * @param {string} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
function make(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
}

/** @param {ObjectRow} row */
function readObject(row) {
  const [kind, name, file, level] = [row[1], row[2], row[3], row[4]].map(text);
  const namespace = text(row[0]) || "(cluster)";
  const title = `${kind} ${row[0] ? `${namespace}/` : ""}${name}`;
  const findings = row[5].map(([ids, lines]) => {
    const [outcome, rule, message, source, path, help, fix] = ids.map(text);
    return {
      namespace,
      title,
      file,
      outcome,
      rule,
      message,
      source,
      path,
      help,
      fix,
      lines,
      words: "",
    };
  });
  return { namespace, level, findings };
}

/** @param {string[][]} pairs */
function tally(pairs) {
  /** @type {Tallies} */
  const tallies = new Map();
  for (const [name, tone] of pairs) {
    const tones = tallies.get(name) ?? new Map();
    tallies.set(name, tones.set(tone, (tones.get(tone) ?? 0) + 1));
  }
  return tallies;
}

function showTotals() {
  /** @param {string} outcome */
  const ending = (outcome) => objects.filter((o) => o.findings[0]?.outcome === outcome).length;
  /** @type {[string, number, string][]} */
  const totals = [
    ["", objects.length, "checked"],
    ["denied", ending("denied"), "denied"],
    ["admitted", objects.length - ending("denied"), "admitted"],
    ["warning", ending("warning"), "with warnings"],
  ];
  for (const [tone, number, label] of totals) {
    byId("totals").append(make("li", tone, make("b", "", count(number)), ` ${label}`));
  }
  byId("problems").hidden = data.problems.length === 0;
  for (const problem of data.problems) byId("problem-list").append(make("li", "", text(problem)));
  byId("version").textContent = `podgate ${data.version}`;
}

function showCharts() {
  for (const level of LEVELS) {
    const number = [...levels.values()].filter((met) => met === level).length;
    const button = toggle("level", level, level, `${count(number)} ${level}`);
    button.style.flexGrow = String(number);
    if (number > 0) byId("levels").append(button);
  }
  showBars("namespace", namespaces, LEVELS);

  // An object counts once for a rule, by its sternest finding, which comes first.
  const failures = objects.flatMap((object) => {
    const failed = object.findings.filter((finding) => finding.outcome !== "waived").reverse();
    return [...new Map(failed.map((finding) => [finding.rule, finding.outcome]))];
  });
  showBars("rule", tally(failures), OUTCOMES);
}

/**
 * Stacked bars, those with most of the first tones on top.
 * @param {"namespace" | "rule"} filter
 * @param {Tallies} tallies
 * @param {string[]} tones
 */
function showBars(filter, tallies, tones) {
  const rows = [...tallies].map(([name, counts]) => {
    const parts = tones.map((tone) => counts.get(tone) ?? 0);
    return { name, parts, total: parts.reduce((a, b) => a + b) };
  });
  rows.sort((a, b) => a.parts.map((part, i) => b.parts[i] - part).find(Boolean) ?? 0);
  const most = rows.reduce((most, row) => Math.max(most, row.total), 0);
  /** @param {(typeof rows)[number]} row */
  const bar = ({ name, parts, total }) => {
    const track = make("span", "track", ...tones.map((tone) => make("span", tone)));
    for (const [i, segment] of track.querySelectorAll("span").entries()) {
      segment.style.width = `${(100 * parts[i]) / most}%`;
    }
    const note = filter === "namespace" ? ` ${levels.get(name)}` : "";
    const label = make("span", "", name, make("span", "faint", note));
    const button = toggle(filter, name, "bar", label, track, make("span", "", count(total)));
    const shares = tones.flatMap((tone, i) => (parts[i] ? [`${count(parts[i])} ${tone}`] : []));
    button.title = `${name}: ${shares.join(", ")}. ${summaries.get(name) ?? ""}`;
    return button;
  };
  const chart = byId(`${filter}s`);
  chart.append(...rows.slice(0, BARS).map(bar));
  if (rows.length === 0) chart.append(make("p", "faint", "None."));
  if (rows.length > BARS) {
    const rest = make("details", "", make("summary", "faint", `${count(rows.length - BARS)} more`));
    rest.addEventListener("toggle", () => rest.append(...rows.slice(BARS).map(bar)), {
      once: true,
    });
    chart.append(rest);
  }
}

/**
 * A button that sets a filter to a value, or clears it again.
 * @param {keyof typeof filters} filter
 * @param {string} value
 * @param {string} className
 * @param {(Node | string)[]} children
 */
function toggle(filter, value, className, ...children) {
  const button = make("button", className, ...children);
  Object.assign(button.dataset, { filter, value });
  button.addEventListener("click", () => {
    filters[filter].value = filters[filter].value === value ? "" : value;
    applyFilters();
  });
  return button;
}

/**
 * @param {HTMLElement} select
 * @param {string[]} values
 */
function offer(select, values) {
  select.append(new Option("All", ""));
  for (const value of values) select.append(new Option(value, value));
}

function listen() {
  byId("filters").addEventListener("input", applyFilters);
  byId("filters").addEventListener("submit", (event) => event.preventDefault());
  byId("clear").addEventListener("click", () => {
    for (const filter of Object.values(filters)) filter.value = "";
    applyFilters();
  });
  byId("more").addEventListener("click", () => showMore()[0].focus());
  document.addEventListener("keydown", (event) => {
    if (event.key === "/" && event.target !== filters.search) {
      event.preventDefault();
      filters.search.focus();
    }
  });
}

function applyFilters() {
  const words = filters.search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const [outcome, level, namespace, rule] = [
    filters.outcome,
    filters.level,
    filters.namespace,
    filters.rule,
  ].map((f) => f.value);
  matching = findings.filter(
    (finding) =>
      (!outcome || finding.outcome === outcome) &&
      (!level || levels.get(finding.namespace) === level) &&
      (!namespace || finding.namespace === namespace) &&
      (!rule || finding.rule === rule) &&
      words.every((word) => searchable(finding).includes(word)),
  );
  for (const button of document.querySelectorAll("button")) {
    const { filter, value } = button.dataset;
    if (filter) button.setAttribute("aria-pressed", String(field(filter).value === value));
  }
  byId("findings").replaceChildren();
  showMore();
}

/** @param {Finding} finding */
function searchable(finding) {
  const { title, file, rule, message, source, path } = finding;
  finding.words ||= [title, file, rule, message, source, path].join(" ").toLowerCase();
  return finding.words;
}

/** Only a page of findings is ever laid out at once, which keeps a large report quick. */
function showMore() {
  const list = byId("findings");
  const cards = matching.slice(list.childElementCount, list.childElementCount + PAGE).map(card);
  list.append(...cards);
  const [shown, all] = [list.childElementCount, findings.length];
  const share = matching.length < all ? `${count(matching.length)} of ` : "";
  const cut = shown < matching.length ? `, showing the first ${count(shown)}` : "";
  byId("count").textContent = `${share}${count(all)} finding${all === 1 ? "" : "s"}${cut}`;
  byId("more").hidden = !cut;
  return cards;
}

/** @param {Finding} finding */
function card(finding) {
  const { outcome, title, rule, file, source, message, path, help, fix, lines } = finding;
  const place = [file && `${file}:${lines.at(-1)?.[0]}`, source].filter(Boolean).join(", ");
  const ruleName = Object.assign(make("code", "", rule), { title: summaries.get(rule) ?? "" });
  const heading = [
    make("b", "outcome", outcome),
    make("h3", "", title),
    ruleName,
    make("span", "faint", place),
  ];
  const item = make(
    "li",
    `card finding ${outcome}`,
    make("div", "heading", ...heading),
    make("p", "", message),
  );
  if (lines.length > 0) item.append(make("pre", "", ...lines.map(line)));
  else if (path) item.append(make("pre", "", path));
  // In help, backquotes mark code.
  const advice = help.split("`").map((part, i) => (i % 2 ? make("code", "", part) : part));
  if (help) item.append(make("p", "", make("b", "", "Fix: "), ...advice));
  if (fix) item.append(make("p", "faint", make("code", "", fix)));
  item.tabIndex = -1;
  return item;
}

/** @param {LineRow} row */
function line([number, before, marked, after]) {
  const parts = [text(before), marked ? make("mark", "", text(marked)) : "", text(after)];
  return make("div", "", make("span", "number", String(number)), ...parts);
}
