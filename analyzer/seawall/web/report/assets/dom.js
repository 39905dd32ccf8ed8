// Building elements. A string always becomes a text node, so nothing that a user wrote is ever markup.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value != null && value !== false) element.setAttribute(name, value);
  }
  element.append(...children.flat(Infinity).filter((child) => child));
  return element;
}

/** `tag` may end in classes, as in `p.quiet`. A child that is null, false or 0 is left out. */
function html(tag, attributes, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = fill(document.createElement(name), attributes, children);
  element.classList.add(...classes.filter((each) => each));
  return element;
}

function svg(name, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", name), attributes, children);
}

const formatNumber = (count) => count.toLocaleString("en-US");
const counted = (count, noun) => `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;
const spaced = (name) => name.replaceAll("_", " ").replace("non breaking", "non-breaking");
const shortened = (text, length) => (text.length <= length ? text : `${text.slice(0, length - 1)}…`);
const formatMoment = (seconds) => new Date(seconds * 1000).toISOString().slice(0, 16).replace("T", " ");

/** A summary ends with the new type, so it loses its middle. */
function bothEnds(text, length) {
  const tail = Math.floor(length / 3);
  return text.length <= length ? text : `${shortened(text, length - tail)}${text.slice(-tail)}`;
}

/** As `duration` in core/phrases.py, to the minute. */
function formatSpan(seconds) {
  const minutes = Math.round(Math.max(seconds, 0) / 60);
  const [days, hours] = [Math.floor(minutes / 1440), Math.floor(minutes / 60) % 24];
  const parts = days
    ? [`${days}d`, hours && `${hours}h`]
    : [hours && `${hours}h`, minutes % 60 && `${minutes % 60}m`];
  return parts.filter((part) => part).join(" ");
}
