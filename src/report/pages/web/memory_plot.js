// Paints the memory of every schedule on a canvas. The work grows with the pixels, once there are more steps than those.
import { bytesText, grouped } from "./format.js";

export const MARGIN = { left: 68, right: 12, top: 22, bottom: 26 };

// A round distance that cuts `span` into about `parts`. Bytes are round in their binary unit.
export function tickSize(span, parts, base = 1000) {
  const unit = base ** Math.max(0, Math.floor(Math.log(span) / Math.log(base)));
  const rough = span / unit / parts;
  const power = 10 ** Math.floor(Math.log10(rough));
  return Math.max(1, Math.round(unit * power * [1, 2, 5, 10].find((factor) => factor * power >= rough)));
}

export function stepTicks([from, to], parts) {
  const size = tickSize(to - from, parts);
  const ticks = [];
  for (let step = Math.ceil(from / size) * size; step < to; step += size) ticks.push(step);
  return ticks;
}

// A staircase. Where several steps share a pixel it keeps the highest, so that no peak is lost.
function staircase(live, [from, to], x, y, pixels) {
  const path = new Path2D();
  const stride = Math.ceil((to - from) / pixels);
  for (let step = from; step < to; step += stride) {
    const end = Math.min(to, step + stride);
    let high = live[step];
    for (let next = step + 1; next < end; next++) high = Math.max(high, live[next]);
    path.lineTo(x(step), y(high));
    path.lineTo(x(end), y(high));
  }
  return path;
}

function highestInSight({ schedules, range, lowerBound }) {
  let high = Math.max(1, lowerBound);
  for (const { live } of schedules)
    for (let step = range[0]; step < range[1]; step++) high = Math.max(high, live[step]);
  return high;
}

export function paintMemory(canvas, inspection) {
  const { clientWidth: width, clientHeight: height } = canvas;
  if (width <= MARGIN.left + MARGIN.right) return;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  const style = getComputedStyle(canvas);
  const color = (name) => style.getPropertyValue(`--${name}`);
  const [right, bottom] = [width - MARGIN.right, height - MARGIN.bottom];
  const top = highestInSight(inspection) * 1.04;
  const x = (step) => MARGIN.left + inspection.position(step) * (right - MARGIN.left);
  const y = (bytes) => bottom - (bytes / top) * (bottom - MARGIN.top);
  pen.font = `12px ${style.fontFamily}`;
  pen.lineJoin = "round";
  const label = (words, atX, atY, align, ink) => {
    Object.assign(pen, { textAlign: align, fillStyle: ink, strokeStyle: color("card"), lineWidth: 4 });
    pen.strokeText(words, atX, atY);
    pen.fillText(words, atX, atY);
  };

  for (let bytes = 0, size = tickSize(top, 6, 1024); bytes <= top; bytes += size) {
    pen.fillStyle = color("line");
    pen.fillRect(MARGIN.left, Math.round(y(bytes)), right - MARGIN.left, 1);
    label(bytesText(bytes), MARGIN.left - 8, y(bytes) + 4, "right", color("muted"));
  }
  for (const step of stepTicks(inspection.range, width / 80))
    label(grouped(step), x(step + 0.5), bottom + 18, "center", color("muted"));
  label("step", MARGIN.left - 20, bottom + 18, "right", color("muted"));

  const chosen = inspection.schedule;
  for (const schedule of [...inspection.schedules.filter((other) => other !== chosen), chosen]) {
    const path = staircase(schedule.live, inspection.range, x, y, right - MARGIN.left);
    pen.strokeStyle = pen.fillStyle = color(`series-${schedule.index % 10}`);
    Object.assign(pen, schedule === chosen ? { lineWidth: 2, globalAlpha: 1 } : { lineWidth: 1, globalAlpha: 0.75 });
    pen.stroke(path);
    if (schedule !== chosen) continue;
    path.lineTo(right, bottom);
    path.lineTo(MARGIN.left, bottom);
    pen.globalAlpha = 0.1;
    pen.fill(path);
  }
  pen.globalAlpha = 1;

  pen.fillStyle = color("ink");
  const boundY = Math.round(y(inspection.lowerBound));
  for (let dash = MARGIN.left; dash < right; dash += 9) pen.fillRect(dash, boundY, Math.min(5, right - dash), 1);
  const [peakX, peakY] = [x(chosen.peakStep + 0.5), y(chosen.peak)];
  const peakOnLeft = peakX < width / 2;
  const boundX = peakOnLeft ? right - 4 : MARGIN.left + 6;
  label(
    `lower bound ${bytesText(inspection.lowerBound)}`,
    boundX,
    boundY - 6,
    peakOnLeft ? "right" : "left",
    color("ink"),
  );
  if (peakX < MARGIN.left || peakX > right) return;
  label(
    `peak ${bytesText(chosen.peak)}`,
    peakX + (peakOnLeft ? 7 : -7),
    peakY - 8,
    peakOnLeft ? "left" : "right",
    color("ink"),
  );
  pen.fillStyle = color(`series-${chosen.index % 10}`);
  pen.beginPath();
  pen.arc(peakX, peakY, 4, 0, 2 * Math.PI);
  pen.fill();
}
