// Making elements. Strings only ever become text nodes, so no name is read as markup.

const options = JSON.parse(document.getElementById("options").textContent);
const style = options.style;
const $ = (id) => document.getElementById(id);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else element.setAttribute(name, value);
  }
  element.append(...children.flat().filter(Boolean));
  return element;
}

const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const colourOf = (side) => style.sides[side][0];
const ofSide = (side) => `--side: ${colourOf(side)}`;
const spoken = (name) => name.replaceAll("_", " ");
const whole = (number) => Math.round(number).toLocaleString("en");
const signed = (number) => (number < 0 ? "−" : "+") + Math.abs(number).toFixed(2);
