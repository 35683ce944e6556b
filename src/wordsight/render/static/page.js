export const byId = (id) => document.getElementById(id);
export const thousands = (n) => n.toLocaleString("en");
export const counted = (n, noun) => `${thousands(n)} ${noun}${n === 1 ? "" : "s"}`;

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter(Boolean));
  return element;
}

export function say(element, text) {
  element.textContent = text.charAt(0).toUpperCase() + text.slice(1);
  element.hidden = !text;
}
