// Paints the memory of every schedule on a canvas. It draws at most one step for each pixel, so large graphs stay fast.
import { bytesText, grouped } from "./format.js";
import { SERIES_COLORS } from "./inspection.js";

export const MARGIN = { left: 68, right: 12, top: 22, bottom: 26 };

// Picks about `parts` round step numbers within the range, for the ticks of the axis.
export function stepTicks([from, to], parts) {
  const rough = Math.max(1, (to - from) / parts);
  const power = 10 ** Math.floor(Math.log10(rough));
  const size = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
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

function highestVisible({ schedules, range, lowerBound }) {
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
  const top = highestVisible(inspection) * 1.04;
  const x = (step) => MARGIN.left + inspection.position(step) * (right - MARGIN.left);
  const y = (bytes) => bottom - (bytes / top) * (bottom - MARGIN.top);
  pen.font = `12px ${style.fontFamily}`;
  pen.lineJoin = "round";
  const label = (words, atX, atY, align, ink) => {
    Object.assign(pen, { textAlign: align, fillStyle: ink, strokeStyle: color("card"), lineWidth: 4 });
    pen.strokeText(words, atX, atY);
    pen.fillText(words, atX, atY);
  };

  const tick = 2 ** Math.max(0, Math.ceil(Math.log2(top / 8)));
  for (let bytes = 0; bytes <= top; bytes += tick) {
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
    pen.strokeStyle = pen.fillStyle = color(`series-${schedule.index % SERIES_COLORS}`);
    Object.assign(pen, schedule === chosen ? { lineWidth: 2, globalAlpha: 1 } : { lineWidth: 1, globalAlpha: 0.65 });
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
  // The label goes above the plot, where it hides no line.
  pen.fillStyle = color("muted");
  pen.fillRect(Math.round(peakX), 4, 1, peakY - 4);
  const [shift, align] = peakOnLeft ? [6, "left"] : [-6, "right"];
  label(`peak ${bytesText(chosen.peak)}`, peakX + shift, 14, align, color("ink"));
  pen.fillStyle = color(`series-${chosen.index % SERIES_COLORS}`);
  pen.beginPath();
  pen.arc(peakX, peakY, 4, 0, 2 * Math.PI);
  pen.fill();
}
