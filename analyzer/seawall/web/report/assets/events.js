// The list of events.

const EVENT_COLUMNS = [
  {
    title: "Source",
    style: "lead",
    cell: (event) => [tierTag(event.tier), sourceLink(event.sourceId)],
    sortKey: "source",
    sortBy: (event) => event.sourceId,
  },
  { title: "Change", style: "wide", cell: (event) => eventLink(event, bothEnds(event.summary, 160)) },
  { title: "Class", style: "quiet tight", cell: (event) => spaced(event.changeClass) },
  { title: "Status", cell: eventBadges },
  { title: "Resolved in", style: "number quiet", isLabelled: true, cell: (event) => event.took },
  {
    title: "Detected",
    style: "number quiet",
    cell: (event) => ago(event.detected),
    sortKey: "detected",
    sortBy: (event) => event.detected,
  },
];

function eventsView(query) {
  const lastDays = (days) => [
    days,
    [`Last ${counted(days, "day")}`, (event) => isWithinDays(event.detected, days)],
  ];
  const filters = [
    filterOf("status", "Any status", {
      unresolved: ["Unresolved", (event) => event.status !== "resolved"],
      open: ["Unacknowledged", (event) => event.status === "open"],
      acknowledged: ["Acknowledged", (event) => event.status === "acknowledged"],
      pausing: ["Pausing", (event) => event.pause],
      resolved: ["Resolved", (event) => event.status === "resolved"],
      late: ["Past its SLO", (event) => event.isLate],
    }),
    filterBy(
      "tier",
      "Any tier",
      events,
      (event) => event.tier,
      (tier) => `Tier ${tier}`,
    ),
    filterBy("type", "Any type", events, (event) => event.type, spaced),
    filterBy("class", "Any class", events, (event) => event.changeClass, spaced),
    filterBy("owner", "Any owner", events, (event) => event.owner ?? "unowned"),
    filterBy("source", "Any source", events, (event) => event.sourceId),
    filterOf("days", "Any time", Object.fromEntries([1, 7, 30, 90].map(lastDays))),
  ];
  return listView(
    {
      title: "Events",
      noun: "event",
      items: events,
      columns: EVENT_COLUMNS,
      filters,
      hint: "Search sources, columns, notes and ids",
      textOf: (event) => [
        [event.id, event.sourceId, event.summary, event.outcome, event.owner],
        event.timeline.map(([, text]) => shared(text)),
      ],
      whenNone:
        "No events. The first check of a table is its baseline, and each change after that is an event.",
      footer: data.eventsLeftOut && leftOutNote(),
    },
    query,
  );
}

function leftOutNote() {
  return [
    `${counted(data.eventsLeftOut, "older event")} did not fit. `,
    code("seawall report --limit 0"),
    " has them all.",
  ];
}
