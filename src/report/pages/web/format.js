// Figures and names as people read them. A number of bytes may be a string, if it is too large to be exact otherwise.

export function grouped(number) {
  return BigInt(number).toLocaleString("en-US");
}

export function counted(number, noun) {
  return `${grouped(number)} ${noun}${number === 1 ? "" : "s"}`;
}

function scaled(value, base, units) {
  let rest = value;
  let unit = 0;
  for (; Math.abs(rest) >= base && unit + 1 < units.length; unit++) rest /= base;
  return `${Number(rest.toPrecision(Math.abs(rest) >= 1000 || base === 1024 ? 4 : 3))} ${units[unit]}`;
}

export function bytesText(bytes) {
  return scaled(Number(bytes), 1024, ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"]);
}

export function timeText(nanoseconds) {
  return scaled(nanoseconds, 1000, ["ns", "µs", "ms", "s"]);
}

export function shareText(part, whole) {
  const share = (100 * part) / whole;
  return share > 0 && share < 0.1 ? "<0.1%" : `${(share || 0).toFixed(1)}%`;
}

export function changeText(value, base) {
  if (value === base || base === 0) return "–";
  return value < base ? `−${shareText(base - value, base)}` : `+${shareText(value - base, base)}`;
}

export function plainText(value) {
  return typeof value === "string" ? value : JSON.stringify(value);
}

// A node's origin may be any JSON. `capture` writes a module, an op, a source and its code.
export function originText(origin) {
  if (origin === undefined || origin === null) return "";
  const source = origin.source ?? (origin.file && `${origin.file}:${origin.line ?? ""}`);
  const place = source && plainText(source).replace(/^.*[/\\]/, "");
  const parts = [origin.module, place, origin.op ?? origin.operation].filter(Boolean).map(plainText);
  return parts.length ? parts.join(" · ") : plainText(origin);
}

// Gives the whole origin, with a line for each field.
export function originDetails(origin) {
  if (origin?.constructor !== Object) return originText(origin);
  return Object.entries(origin)
    .map(([key, value]) => `${key}: ${Array.isArray(value) ? value.map(originText).join("; ") : plainText(value)}`)
    .join("\n");
}
