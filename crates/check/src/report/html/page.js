/**
 * The data that `mod.rs` writes. Its numbers are places in `strings`, but for a line's first.
 * @typedef {[number, number, number, number]} LineRow
 * @typedef {[number[], LineRow[]]} FindingRow
 * @typedef {[number, number, number, number, number, FindingRow[]]} ObjectRow
 * @typedef {{subject: number, time: string, inForce: number, policies: number[]}} About
 * @typedef {{version: string, about: About | null, objects: ObjectRow[], unjudged: number[][],
 *   problems: number[], besides: [number, string][], levels: [number, string][],
 *   rules: [string, string][], strings: string[]}} Data
 * @typedef {ReturnType<typeof readObject>} Judged
 * @typedef {Judged["findings"][number]} Finding
 * @typedef {{namespace: string, title: string, file: string, tone: string, note: string}} Other
 * @typedef {Map<string, Map<string, number>>} Tallies How often each name came to each tone.
 */

const LEVELS = ["privileged", "baseline", "restricted", "unknown"];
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
const others = [...data.unjudged.map(readUnjudged), ...objects.flatMap(readClean)];
const levels = new Map(data.levels.map(([namespace, level]) => [text(namespace), level]));
const filters = {
  search: field("search"),
  outcome: field("outcome"),
  level: field("level"),
  namespace: field("namespace"),
  rule: field("rule"),
};
let matching = { findings, others };
/** A print holds everything. On a screen, long lists are laid out a page at a time. */
let isPrinting = false;

showAbout();
showTotals();
showLevels();
showRules();
offer(filters.outcome, OUTCOMES);
offer(filters.level, LEVELS);
offer(filters.namespace, [...new Set([...objects, ...others].map((it) => it.namespace))].sort());
offer(filters.rule, [...new Set(findings.map((finding) => finding.rule))].sort());
listen();
readAddress();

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
    const [outcome, rule, message, source, path, help, fix, exception, ownFile] = ids.map(text);
    return {
      namespace,
      title,
      file: ownFile,
      outcome,
      rule,
      message,
      source,
      path,
      help,
      fix,
      exception,
      lines,
      words: "",
    };
  });
  return { namespace, title, file, level, findings };
}

/**
 * @param {number[]} row
 * @returns {Other}
 */
function readUnjudged(row) {
  const [namespace, kind, name, file, reason] = row.map(text);
  const title = `${kind} ${namespace ? `${namespace}/` : ""}${name}`;
  const note = `not judged: ${reason}`;
  return { namespace: namespace || "(cluster)", title, file, tone: "warning", note };
}

/**
 * @param {Judged} object
 * @returns {Other[]}
 */
function readClean({ namespace, title, file, level, findings }) {
  const note = level ? `admitted, meets ${level}` : "admitted";
  return findings.length > 0 ? [] : [{ namespace, title, file, tone: "admitted", note }];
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

function showAbout() {
  if (!data.about) return;
  const { subject, time, inForce, policies } = data.about;
  byId("about").append(`Checked ${text(subject)} on ${time}. ${text(inForce)}.`);
  if (policies.length > 4) {
    const names = policies.map(text).join(", ");
    byId("about").append(make("details", "", make("summary", "", "All policies"), names));
  }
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
  for (const [number, label] of data.besides) totals.push(["", number, label]);
  for (const [tone, number, label] of totals) {
    byId("totals").append(make("li", tone, make("b", "", count(number)), ` ${label}`));
  }
  const problems = /** @type {HTMLDetailsElement} */ (byId("problems"));
  problems.hidden = data.problems.length === 0;
  problems.open = data.problems.length <= 5;
  const heading = `${count(data.problems.length)} could not be read, so this report is incomplete`;
  problems.querySelector("summary")?.append(heading);
  for (const problem of data.problems) byId("problem-list").append(make("li", "", text(problem)));
  byId("version").textContent = `podgate ${data.version}`;
}

function showLevels() {
  for (const level of LEVELS) {
    const number = [...levels.values()].filter((met) => met === level).length;
    const button = toggle("level", level, level, `${count(number)} ${level}`);
    button.style.flexGrow = String(number);
    if (number > 0) byId("levels").append(button);
  }
}

function showNamespaces() {
  const level = filters.level.value;
  const shown = objects.filter((object) => !level || levels.get(object.namespace) === level);
  const tallies = tally(shown.map((object) => [object.namespace, object.level || "podless"]));
  showBars("namespace", tallies, [...LEVELS, "podless"]);
}

function showRules() {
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
    const note = filter === "namespace" ? levels.get(name) : undefined;
    const label = make("span", "", name, ...(note ? [" ", make("span", "faint", note)] : []));
    const button = toggle(filter, name, "bar", label, track, make("span", "", count(total)));
    const shares = tones.flatMap((tone, i) => (parts[i] ? [`${count(parts[i])} ${tone}`] : []));
    button.title = `${name}: ${shares.join(", ")}. ${summaries.get(name) ?? ""}`;
    return button;
  };
  const chart = byId(`${filter}s`);
  const first = isPrinting ? rows.length : BARS;
  chart.replaceChildren(...rows.slice(0, first).map(bar));
  if (rows.length === 0) chart.append(make("p", "faint", "None."));
  if (rows.length > first) {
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
  button.setAttribute("aria-pressed", String(filters[filter].value === value));
  button.addEventListener("click", () => {
    filters[filter].value = filters[filter].value === value ? "" : value;
    writeAddress();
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
  byId("filters").addEventListener("input", writeAddress);
  byId("filters").addEventListener("submit", (event) => event.preventDefault());
  byId("clear").addEventListener("click", () => {
    for (const filter of Object.values(filters)) filter.value = "";
    writeAddress();
  });
  byId("more").addEventListener("click", () => showMore()[0].focus());
  byId("more-others").addEventListener("click", showMoreOthers);
  document.addEventListener("keydown", (event) => {
    // In a list, typing jumps to an option, and a rule's id holds a slash.
    const isTyping = document.activeElement?.matches("input, select");
    if (event.key === "/" && !isTyping) {
      event.preventDefault();
      filters.search.focus();
    }
  });
  window.addEventListener("popstate", readAddress);
  window.addEventListener("beforeprint", () => layOut(true));
  window.addEventListener("afterprint", () => layOut(false));
}

/** @param {boolean} forPrint */
function layOut(forPrint) {
  isPrinting = forPrint;
  showRules();
  showNamespaces();
  applyFilters();
  if (forPrint) for (const details of document.querySelectorAll("details")) details.open = true;
}

/** The address holds the filters, so that a view survives a reload and can be sent to someone. */
function writeAddress() {
  const old = new URLSearchParams(location.hash.slice(1));
  const set = Object.entries(filters).map(([name, filter]) => [name, filter.value]);
  const address = `#${new URLSearchParams(set.filter(([, value]) => value))}`;
  // Back undoes a whole search, not each letter of it.
  const goesOnTyping = old.has("search") && old.get("search") !== filters.search.value;
  history[goesOnTyping && filters.search.value ? "replaceState" : "pushState"](null, "", address);
  if ((old.get("level") ?? "") !== filters.level.value) showNamespaces();
  applyFilters();
}

function readAddress() {
  const set = new URLSearchParams(location.hash.slice(1));
  for (const [name, filter] of Object.entries(filters)) filter.value = set.get(name) ?? "";
  showNamespaces();
  applyFilters();
}

function applyFilters() {
  const words = filters.search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const [, outcome, level, namespace, rule] = Object.values(filters).map((filter) => filter.value);
  /** @param {{namespace: string}} item */
  const isInScope = (item) =>
    (!level || levels.get(item.namespace) === level) &&
    (!namespace || item.namespace === namespace);
  matching = {
    findings: findings.filter(
      (finding) =>
        isInScope(finding) &&
        (!outcome || finding.outcome === outcome) &&
        (!rule || finding.rule === rule) &&
        words.every((word) => searchable(finding).includes(word)),
    ),
    others: others.filter(
      (other) =>
        isInScope(other) &&
        !outcome &&
        !rule &&
        words.every((word) => `${other.title} ${other.file}`.toLowerCase().includes(word)),
    ),
  };
  for (const button of document.querySelectorAll("button")) {
    const { filter, value } = button.dataset;
    if (filter) button.setAttribute("aria-pressed", String(field(filter).value === value));
  }
  byId("findings").replaceChildren();
  byId("other-list").replaceChildren();
  showMore();
  showMoreOthers();
  const isOnlySearch = words.length > 0 && !(outcome || level || namespace || rule);
  if (isOnlySearch && matching.findings.length + matching.others.length === 0) {
    byId("count").append(". No object that matches was checked.");
  }
}

/** @param {Finding} finding */
function searchable(finding) {
  const { title, file, rule, message, source, path } = finding;
  finding.words ||= [title, file, rule, message, source, path].join(" ").toLowerCase();
  return finding.words;
}

/**
 * Adds the next page of `items` to a list, which keeps a large report quick.
 * @template Item
 * @param {HTMLElement} list
 * @param {Item[]} items
 * @param {(item: Item) => HTMLElement} show
 */
function addPage(list, items, show) {
  const start = list.childElementCount;
  const page = items.slice(start, isPrinting ? undefined : start + PAGE).map(show);
  for (const element of page) list.append(element);
  return page;
}

function showMore() {
  const cards = addPage(byId("findings"), matching.findings, card);
  const [shown, found] = [byId("findings").childElementCount, matching.findings.length];
  const all = findings.length;
  const share = found < all ? `${count(found)} of ` : "";
  const cut = shown < found ? `, showing the first ${count(shown)}` : "";
  byId("count").textContent = `${share}${count(all)} finding${all === 1 ? "" : "s"}${cut}`;
  byId("more").hidden = !cut;
  return cards;
}

function showMoreOthers() {
  addPage(byId("other-list"), matching.others, ({ title, file, tone, note }) => {
    const parts = [make("b", "", title), make("span", "outcome", note)];
    return make("li", `heading ${tone}`, ...parts, make("span", "faint", file));
  });
  byId("others").hidden = matching.others.length === 0;
  byId("more-others").hidden = byId("other-list").childElementCount === matching.others.length;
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
  if (finding.exception) item.append(make("p", "exception", finding.exception));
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
