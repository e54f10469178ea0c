// Builds elements. A string among the children becomes a text node, so no name is ever read as markup.

function populate(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === undefined || value === false) continue;
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name === "style") for (const [key, setting] of Object.entries(value)) node.style.setProperty(key, setting);
    else node.setAttribute(name, value === true ? "" : value);
  }
  return fill(node, children);
}

// Replaces the children. Lists are flattened, and what is false, empty or missing is left out.
export function fill(node, ...children) {
  node.replaceChildren();
  for (const child of children.flat(Infinity)) if (child || child === 0) node.append(child);
  return node;
}

// `selector` is a tag with classes, such as "div.card.wide". The attributes may be left out.
export function el(selector, ...rest) {
  const [tag, ...classes] = selector.split(".").filter(Boolean);
  const node = document.createElement(tag);
  node.classList.add(...classes);
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  return populate(node, attributes, rest);
}

export function svgEl(tag, attributes, ...children) {
  return populate(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export function percent(share) {
  return `${100 * Math.min(1, Math.max(0, share || 0))}%`;
}
