// What the reader has chosen in a graph's view: a method, a step, and the range of visible steps.

export const SERIES_COLORS = 12;

// An order, with its peak and the lifetimes of its buffers.
class Schedule {
  constructor(data, graph, index) {
    this.graph = graph;
    this.index = index;
    this.order = data.order;
    this.collectives = data.collectives;
    this.freedBy = data.freed_by;
    this.live = Float64Array.from(data.timeline, ([afterAllocating]) => Number(afterAllocating));
    this.stepOf = new Int32Array(data.order.length);
    this.peakStep = 0;
    data.order.forEach((node, step) => {
      this.stepOf[node] = step;
      if (this.live[step] > this.live[this.peakStep]) this.peakStep = step;
    });
    this.peak = this.live[this.peakStep] ?? 0;
  }

  nodeAt(step) {
    return this.graph.nodes[this.order[step]];
  }

  // Each buffer that holds bytes, with its first and last step, largest first.
  get lifetimes() {
    this.cachedLifetimes ??= this.graph.buffers
      .map((buffer, id) => ({
        buffer,
        producer: this.graph.nodes[buffer.producer],
        freer: this.graph.nodes[this.freedBy[id]],
        bytes: Number(buffer.held),
        first: this.stepOf[buffer.since] ?? 0,
        last: this.stepOf[this.freedBy[id]] ?? this.order.length - 1,
      }))
      .filter((life) => life.bytes > 0)
      .sort((a, b) => b.bytes - a.bytes);
    return this.cachedLifetimes;
  }
}

export class Inspection {
  constructor(comparison) {
    this.graph = comparison.graph;
    this.methods = comparison.methods;
    this.lowerBound = comparison.lower_bound;
    this.proved = comparison.proved;
    this.schedules = comparison.schedules.map((data, index) => new Schedule(data, this.graph, index));
    this.steps = this.graph.nodes.length;
    this.method = this.methods[0];
    this.pinned = null; // While no step is pinned, the peak's step is shown.
    this.range = [0, this.steps];
    this.listeners = [];
  }

  get schedule() {
    return this.schedules[this.method.schedule];
  }

  // Names the chosen order in a way that fits into a sentence.
  get orderName() {
    return this.method === this.methods[0] ? "the given order" : `the order of ${this.method.method}`;
  }

  get step() {
    return this.pinned ?? this.schedule.peakStep;
  }

  // Where a step begins, as a share of the visible range.
  position(step) {
    return (step - this.range[0]) / (this.range[1] - this.range[0]);
  }

  isInSight({ first, last }) {
    return last >= this.range[0] && first < this.range[1];
  }

  // Calls `listener` now, and after each change.
  watch(listener) {
    this.listeners.push(listener);
    listener();
  }

  update(changes) {
    Object.assign(this, changes);
    for (const listener of this.listeners) listener();
  }
}

export function seriesColor(index) {
  return `var(--series-${index % SERIES_COLORS})`;
}
