// Unpacks what packing.py, event_data.py, catalog_data.py and impact_data.py wrote.

async function inflated(base64) {
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length);
  for (let place = 0; place < binary.length; place++) bytes[place] = binary.charCodeAt(place);
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"))).json();
}

const written = JSON.parse(document.getElementById("data").textContent);
const data = typeof written === "string" ? await inflated(written) : written;
const shared = (number) => data.shared[number];
const SHORT_ID_LENGTH = 8;
const loadedAt = Date.now();

/** A live page counts from its loading, whatever the clocks say. */
function readersNow() {
  return data.isLive ? data.now + (Date.now() - loadedAt) / 1000 : Math.max(data.now, Date.now() / 1000);
}

const events = data.events.map(
  ([id, detected, source, summary, standing, took, diff, facts, timeline, steps, impact, replaces, due]) => {
    const [tier, type, changeClass, status, outcome, pause, isLate, version, owner] = shared(standing);
    return {
      ...{ id, detected, tier, type, changeClass, status, outcome, pause, isLate, version, owner, replaces },
      due,
      shortId: id.slice(0, SHORT_ID_LENGTH),
      sourceId: shared(source),
      summary: shared(summary),
      took: shared(took),
      packed: { diff, facts, timeline, steps, impact },
    };
  },
);

function detailsOf(event) {
  const { diff, facts, timeline, steps, impact } = event.packed;
  return {
    diff: shared(diff),
    facts: facts.map(shared),
    timeline: timeline.map(([after, text]) => ({ at: event.detected + after, text: shared(text) })),
    steps: steps.map(shared).map(([purpose, command]) => ({
      purpose,
      command: command?.replaceAll("\0", event.shortId),
    })),
    impact: shared(impact),
  };
}

const gates = data.gates.map((row) => {
  const [sourceId, name, mode, outcome, detail, days] = row.slice(0, -1).map(shared);
  return { sourceId, name, mode, outcome, detail, days, measured: row.at(-1) };
});

const nodes = data.nodes.map(([name, kind, owner, parents, tests]) => ({
  name,
  kind,
  owner,
  parents,
  tests,
}));

const eventsBySource = Map.groupBy(events, (event) => event.sourceId);
const gatesBySource = Map.groupBy(gates, (gate) => gate.sourceId);
const EMPTY_LISTS = {
  versions: [],
  columns: [],
  violations: [],
  unchecked: [],
  faults: [],
  remaps: [],
  consumers: [],
};

const sources = data.sources.map((packed) => {
  const source = { ...EMPTY_LISTS, ...packed };
  source.events = eventsBySource.get(source.id) ?? [];
  source.gates = gatesBySource.get(source.id) ?? [];
  source.lastChange = source.events.reduce((latest, event) => Math.max(latest, event.detected), 0);
  source.contract = source.versions.find((version) => version.isCurrent) ?? source.versions[0];
  source.isViolated = source.violations.some(([severity]) => severity === "error");
  return source;
});
const sourcesById = new Map(sources.map((source) => [source.id, source]));

const isWithinDays = (seconds, days) => seconds >= data.now - days * 86400;

/** The contract's word, or else that of the registry entry or of dbt. */
const termOf = (source, name, version = source.contract) => version?.[name] ?? source.terms?.[name];

function fieldsOf(version) {
  return (version?.fields ?? [])
    .map(shared)
    .map(([name, type, rules, description, sensitivity, examples]) => {
      return { name, type, rules, description, sensitivity, examples };
    });
}
