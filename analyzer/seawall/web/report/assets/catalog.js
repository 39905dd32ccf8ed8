// The searchable list of sources and their contracts.

const descriptionOf = (source) => termOf(source, "description");

/** The contract's, and then those of its fields. */
function sensitivitiesOf(source) {
  source.sensitivities ??= [
    ...new Set(
      [termOf(source, "sensitivity"), ...fieldsOf(source.contract).map((field) => field.sensitivity)].filter(
        (each) => each,
      ),
    ),
  ];
  return source.sensitivities;
}

function columnNames(source) {
  const live = source.columns.map((number) => shared(number)[0]);
  return [...new Set([...fieldsOf(source.contract).map((field) => field.name), ...live])];
}

function searchedText(source) {
  const { contract } = source;
  return [
    [source.id, source.owner, descriptionOf(source), columnNames(source)],
    [
      ["domain", "sensitivity", "retention"].map((name) => termOf(source, name)),
      contract?.tags,
      contract?.rules,
    ],
    fieldsOf(contract).map((field) => [field.description, field.rules, field.sensitivity]),
    source.consumers.map((consumer) => consumer.name),
    source.facts.map((number) => shared(number)[1]),
  ];
}

/** Says which fields a search found, since the row does not show them. */
function sourceCell(source, query) {
  const words = searchWords(query);
  const found = words.length
    ? columnNames(source).filter((name) => words.some((word) => name.toLowerCase().includes(word)))
    : [];
  const fields = found.length && ["Fields: ", code(shortened(found.join(", "), 100))];
  const about = fields || shortened(descriptionOf(source) ?? "", 90);
  const name = html("div", null, sourceLink(source.id), about && html("small", null, about));
  return html("div.tiered", null, tierTag(source.tier), name);
}

function contractCell({ contract, versions }) {
  if (!contract) return null;
  const others = versions.filter((version) => version.isLive && version !== contract);
  const remarks = [contract.status, ...others.map(({ version }) => `${version} also live`)];
  const remark = remarks.filter((text) => text !== "published").join(", ");
  return [contract.version, remark && [" ", html("small", null, remark)]];
}

function catalogView(query) {
  const ownerOf = (source) => source.owner ?? "unowned";
  const domainOf = (source) => termOf(source, "domain");
  const columns = [
    {
      title: "Source",
      style: "source",
      cell: (source) => sourceCell(source, query),
      sortKey: "source",
      sortBy: (source) => source.id,
    },
    { title: "Owner", cell: ownerOf, sortKey: "owner", sortBy: ownerOf },
    { title: "Domain", isLabelled: true, cell: domainOf, sortKey: "domain", sortBy: domainOf },
    { title: "Sensitivity", isLabelled: true, cell: (source) => sensitivitiesOf(source).join(", ") },
    { title: "Contract", style: "tight", isLabelled: true, cell: contractCell },
    { title: "Certification", cell: ({ certification }) => certification && badge(certification.status) },
    { title: "Status", cell: sourceBadges },
    {
      title: "Changed",
      style: "number quiet",
      isLabelled: true,
      cell: (source) => ago(source.lastChange),
      sortKey: "changed",
      sortBy: (source) => -source.lastChange,
    },
  ];
  const filters = [
    filterOf("show", "All sources", {
      changed: [
        `Changed in ${data.recentDays} days`,
        (source) => isWithinDays(source.lastChange, data.recentDays),
      ],
      paused: ["Paused or holding models", (source) => source.status === "paused" || source.holdsUnshielded],
      overridden: ["Pause overridden", (source) => source.override],
      overdue: ["Overdue for a check", (source) => source.isOverdue],
      unseen: ["Missing or not checked", (source) => source.isMissing || source.isUnseen],
      undeclared: ["No longer declared", (source) => source.closing],
      faulty: ["With a faulty entry", (source) => source.faults.length],
      violated: ["In violation", (source) => source.isViolated],
      covered: ["With a contract", (source) => source.isCovered],
      uncovered: ["Without a contract", (source) => !source.isCovered && !source.closing],
    }),
    filterBy(
      "tier",
      "Any tier",
      sources,
      (source) => source.tier,
      (tier) => `Tier ${tier}`,
    ),
    filterBy("owner", "Any owner", sources, ownerOf),
    filterBy("domain", "Any domain", sources, domainOf),
    filterBy("sensitivity", "Any sensitivity", sources, sensitivitiesOf),
    filterBy("certification", "Any certification", sources, (source) => source.certification?.status),
  ];
  return listView(
    {
      title: "Catalog",
      noun: "source",
      items: sources,
      columns: columns.filter((column) => sources.some((source) => column.cell(source))),
      filters,
      hint: "Search sources, fields and owners",
      textOf: searchedText,
      whenNone: "The dbt project declares no source.",
    },
    query,
  );
}
