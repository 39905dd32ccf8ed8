// One event: its diff, next commands, impact and timeline.

/** Marks the words that the other side lacks. */
function diffLine(tag, sign, text, other) {
  const kept = new Set(other?.split(/,? /));
  const words = text
    .split(" ")
    .map((word, place) => [
      place && " ",
      !other || kept.has(word.replace(/,$/, "")) ? word : html("mark", null, word),
    ]);
  return html(tag, null, html("span.sign", null, sign), html("span", null, words));
}

function diffCard(event, [before, after], hint) {
  const lines = [before && diffLine("del", "−", before, after), after && diffLine("ins", "+", after, before)];
  const content = before || after ? html("div.diff", null, lines) : html("p", null, event.summary);
  return card(
    before || after ? "Diff" : "Finding",
    spaced(event.type),
    content,
    hint && html("p.hint", null, hint),
  );
}

function stepsCard(event, steps) {
  const items = steps.map(({ purpose, command }) =>
    html("li", null, purpose, command && commandLine(command)),
  );
  const title = event.status === "resolved" ? "Still to do" : "Next";
  return card(title, null, items.length ? html("ol.steps", null, items) : html("p.quiet", null, "Nothing."));
}

function eventImpactCard(event, source, impact) {
  const untraced = [
    "Everything below the source. For this column alone: ",
    code(`seawall impact ${event.shortId}`),
  ];
  return impactCard("Impact", source, Array.isArray(impact) && impact, impact === "untraced" && untraced);
}

function timelineCard(timeline) {
  const entry = ({ at, text }) => html("li", null, html("time", null, formatMoment(at)), text);
  return card("Timeline", "UTC", html("ol.timeline", null, timeline.map(entry)));
}

function pauseNotice(source) {
  if (source?.override)
    return notice("", "clock", `The pause of ${source.id} is overridden ${source.override}`);
  if (source?.holdsUnshielded) {
    const held = `These are held until they read it with seawall.source(): ${source.heldModels}.`;
    return notice("bad", "paused", `${source.id} is remapped. ${held}`);
  }
  if (source?.status !== "paused") return null;
  return notice(
    "bad",
    "paused",
    `${source.id} is paused. `,
    source.heldModels && `Held: ${source.heldModels}. `,
    source.servingViews && `These views still serve the changed data: ${source.servingViews}.`,
  );
}

/** An unresolved event's status ends with its deadline, as of the report. */
function withDeadline(status, due) {
  const left = due - readersNow();
  const deadline = `${formatSpan(Math.abs(left)) || "<1m"} ${left < 0 ? "past its SLO" : "of its SLO left"}`;
  return `${status.slice(0, status.lastIndexOf(", "))}, ${deadline}`;
}

const successorOf = (event) => events.find((other) => other.replaces === event.id);

/** An alert's link may lead to an event that is closed only because the column changed again. */
function successorNotice(event) {
  let latest = event;
  for (let next; (next = successorOf(latest));) latest = next;
  if (latest === event) return null;
  const link = eventLink(latest, bothEnds(latest.summary, 160));
  return notice("", "warn", "It changed again, so follow the newer event: ", link, " ", eventBadges(latest));
}

function eventView(reference) {
  const found = events.filter((event) => event.id.startsWith(reference.trim().toLowerCase()));
  if (found.length > 1) return eventsView(new URLSearchParams({ q: reference }));
  if (!found.length) {
    const why = `This report has no event ${reference}. It shows the record as of ${formatMoment(data.now)} UTC, so the event may be newer. `;
    const command = /^[0-9a-f]+$/i.test(reference) && [
      code(`seawall events ${reference}`),
      " reads the live record. ",
    ];
    return notFound("Events", "No such event", why, command, data.eventsLeftOut && leftOutNote());
  }
  const [event] = found;
  const source = sourcesById.get(event.sourceId);
  const { diff, facts, timeline, steps, impact } = detailsOf(event);
  const successor = successorOf(event);
  const hint = new Map(facts).get("Hint");
  const linkedFacts = facts
    .filter(([name]) => name !== "Hint")
    .map(([name, text]) => [name, name === "Replaces" ? eventLink({ id: event.replaces }, text) : text])
    .map(([name, text]) => [name, name === "Status" && event.due ? withDeadline(text, event.due) : text]);
  const allFacts = [
    ["Event", code(event.id)],
    ...linkedFacts,
    ["Replaced by", successor && eventLink(successor, successor.shortId)],
  ];
  return {
    title: `${event.sourceId}: ${shortened(event.summary, 80)}`,
    content: [
      heading(
        [html("a", { href: "#/events" }, "Events"), ` / ${event.shortId}`],
        bothEnds(event.summary, 160),
        html(
          "p.line",
          null,
          tierTag(event.tier),
          sourceLink(event.sourceId),
          badge(event.changeClass),
          eventBadges(event),
          ago(event.detected),
        ),
      ),
      successorNotice(event),
      event.pause && pauseNotice(source),
      html(
        "div.columns",
        null,
        html(
          "div.stack",
          null,
          diffCard(event, diff, hint),
          (!successor || steps.length) && stepsCard(event, steps),
          eventImpactCard(event, source, impact),
        ),
        html("div.stack", null, timelineCard(timeline), card("Details", null, factList(allFacts))),
      ),
    ],
  };
}
