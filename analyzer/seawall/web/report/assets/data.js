// Unpacks the data that page.py wrote.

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

/** The rows of a table that has each key once, with the number of its value in each row. */
function rowsOf(table) {
  const rows = [];
  for (const [key, numbers] of Object.entries(table)) {
    numbers.forEach((number, place) => ((rows[place] ??= {})[key] = shared(number)));
  }
  return rows;
}

const [events, gates, nodes] = [data.events, data.gates, data.nodes].map(rowsOf);
for (const event of events) event.shortId = event.id.slice(0, SHORT_ID_LENGTH);

function detailsOf(event) {
  const { diff, facts, timeline, steps, impact } = event;
  return {
    diff,
    facts: facts.map(shared),
    timeline: timeline.map(([after, text]) => ({ at: event.detected + after, text: shared(text) })),
    steps: steps.map(shared).map(([purpose, command]) => ({
      purpose,
      command: command?.replaceAll("\0", event.shortId),
    })),
    impact,
  };
}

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
