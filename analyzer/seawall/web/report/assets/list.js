// A table with a search box, filters and sorting. Its state is in the address, so a link shares it.

const PAGE_SIZE = 100;
const byText = new Intl.Collator("en", { numeric: true }).compare;

/** A filter over the value, or the list, that `valueOf` gives. It is left out with nothing to choose. */
function filterBy(key, label, items, valueOf, asText = (value) => value) {
  const values = [...new Set(items.flatMap(valueOf))].filter((value) => value).sort(byText);
  return {
    key,
    label,
    options: values.map((value) => [String(value), asText(value)]),
    accepts: (item, value) => [valueOf(item)].flat().some((each) => String(each) === value),
  };
}

/** A filter whose choices are `{value: [label, test]}`. */
function filterOf(key, label, choices) {
  return {
    key,
    label,
    options: Object.entries(choices).map(([value, [text]]) => [value, text]),
    accepts: (item, value) => Object.hasOwn(choices, value) && choices[value][1](item),
  };
}

const searchWords = (query) =>
  (query.get("q") ?? "")
    .toLowerCase()
    .split(/\s+/)
    .filter((word) => word);

function matching({ items, filters, textOf }, query, texts) {
  const words = searchWords(query);
  const chosen = filters.filter((filter) => query.get(filter.key));
  const hasWords = (item) => {
    if (!texts.has(item)) texts.set(item, textOf(item).flat(Infinity).join("\n").toLowerCase());
    return words.every((word) => texts.get(item).includes(word));
  };
  return items.filter(
    (item) =>
      chosen.every((filter) => filter.accepts(item, query.get(filter.key))) &&
      (!words.length || hasWords(item)),
  );
}

function sorted(items, columns, order) {
  const column = columns.find(({ sortKey }) => sortKey && [sortKey, `-${sortKey}`].includes(order));
  if (!column) return items;
  const direction = order.startsWith("-") ? -1 : 1;
  const compare = (a, b) => (typeof a === "number" ? a - b : byText(a ?? "", b ?? ""));
  return items.toSorted((a, b) => direction * compare(column.sortBy(a), column.sortBy(b)));
}

function listView(list, query) {
  const { title, noun, items, columns, filters, hint, whenNone, footer } = list;
  const count = html("p.quiet", { role: "status" });
  const results = html("div.card.flush");
  const texts = new Map();
  let shown = history.state?.shown ?? PAGE_SIZE;

  function remember() {
    const search = query.size ? `?${query}` : "";
    history.replaceState({ ...history.state, shown }, "", location.hash.split("?")[0] + search);
  }

  function choose(key, value) {
    if (value) query.set(key, value);
    else query.delete(key);
    shown = PAGE_SIZE;
    remember();
    draw();
  }

  function showMore() {
    const firstNew = shown;
    shown += PAGE_SIZE;
    remember();
    draw();
    results.querySelector("tbody").rows[firstNew].querySelector("a")?.focus({ preventScroll: true });
  }

  function headerCell({ title, style, sortKey }) {
    if (!sortKey) return html("th", { class: style }, title);
    const direction = { [sortKey]: "ascending", [`-${sortKey}`]: "descending" }[query.get("sort")];
    const sort = () => {
      choose("sort", direction === "ascending" ? `-${sortKey}` : sortKey);
      results.querySelector("[aria-sort] button").focus();
    };
    return html(
      "th",
      { class: style, "aria-sort": direction },
      html("button", { type: "button", click: sort }, title),
    );
  }

  function draw() {
    const found = sorted(matching(list, query, texts), columns, query.get("sort"));
    count.textContent =
      (found.length < items.length ? `${formatNumber(found.length)} of ` : "") + counted(items.length, noun);
    const clear = html("a", { href: location.hash.split("?")[0] }, "Clear the search and the filters");
    const more = html("button.control", { type: "button", click: showMore }, "Show more");
    results.replaceChildren();
    fill(results, null, [
      found.length ? table(columns, found.slice(0, shown), headerCell) : empty(`No ${noun} matches. `, clear),
      found.length > shown && html("div.show-more", null, more),
    ]);
  }

  function select({ key, label, options }) {
    const value = query.get(key) ?? "";
    // An address may name a value that this report lacks, and must not look unfiltered.
    const all = !value || options.some(([known]) => known === value) ? options : [...options, [value, value]];
    const change = ({ target }) => {
      target.classList.toggle("is-set", target.value !== "");
      choose(key, target.value);
    };
    const choices = [["", label], ...all].map(([each, text]) =>
      html("option", { value: each, selected: each === value }, text),
    );
    return (
      all.length && html(`select.control.${value && "is-set"}`, { "aria-label": label, change }, choices)
    );
  }

  const top = html("header.heading.inline", null, html("h1", { tabindex: -1 }, title), count);
  if (!items.length) return { title, content: [top, html("div.card", null, empty(whenNone))] };
  const search = html("input.control", {
    type: "search",
    value: query.get("q"),
    placeholder: hint,
    "aria-label": hint,
    "aria-keyshortcuts": "/",
    input: ({ target }) => choose("q", target.value),
  });
  draw();
  const controls = html(
    "search.filters",
    null,
    html("div.search", null, icon("search"), search),
    filters.map(select),
  );
  return { title, content: [top, controls, results, footer && html("p.footnote", null, footer)] };
}
