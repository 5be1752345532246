// Runs a survcore model's description for one patient. Each function mirrors the Python module named above it.
"use strict";

const sum = (values) => values.reduce((total, value) => total + value, 0);
const dot = (left, right) => left.reduce((total, value, at) => total + value * right[at], 0);
const clip = (value, low, high) => Math.min(Math.max(value, low), high);

/** How many of the rising `values` are below `limit`, or with `inclusive` no greater. */
function countUpTo(values, limit, inclusive) {
  let low = 0, high = values.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (values[middle] < limit || (inclusive && values[middle] === limit)) low = middle + 1;
    else high = middle;
  }
  return low;
}

// survcore/parts.py
function rebuilt(tree, arrays) {
  if (Array.isArray(tree)) return tree.map((each) => rebuilt(each, arrays));
  if (tree === null || typeof tree !== "object") return tree;
  if (!tree.array) return Object.fromEntries(Object.entries(tree).map(([key, each]) => [key, rebuilt(each, arrays)]));
  const { bytes, shape, single } = arrays[tree.array];
  const buffer = Uint8Array.from(atob(bytes), (letter) => letter.charCodeAt(0)).buffer;
  const flat = single ? new Float32Array(buffer) : new Float64Array(buffer);
  let at = 0;
  const nested = ([size, ...rest]) => Array.from({ length: size }, () => (rest.length ? nested(rest) : flat[at++]));
  return nested(shape);
}

// survcore/tables/values.py
function levelKey(level) {
  const key = level.toLowerCase().replace(/\.+$/, "") || level;
  if (/^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,3})?$/.test(key) && key.length < 16) return String(Number(key));
  if (/^([a-z])\/?\1$/.test(key)) return level;
  return key === "true" ? "1" : key === "false" ? "0" : key;
}

const findLevel = (levels, text) =>
  levels.includes(text) ? levels.indexOf(text) : levels.map(levelKey).indexOf(levelKey(text));

// survcore/data/steps.py: a number, the text of a level, or null for a value that is not known.
function replayed(column, given, missing) {
  let text = String(given ?? "").trim();
  if (column.levels?.includes(text)) return text;
  if (findLevel([...missing, ...column.missing], text) >= 0) return null;
  text = column.merge[findLevel(column.merge.map(([old]) => old), text)]?.[1] ?? text;
  if (!text) return null;
  const number = Number(levelKey(text));
  if (column.levels && column.cuts.length && Number.isFinite(number)) {
    return column.bands[countUpTo(column.cuts, number, true)];
  }
  if (column.levels) return text;
  if (!Number.isFinite(number)) throw new RangeError(`${column.name} takes a number, not “${text}”.`);
  return number;
}

// survcore/data/encoding.py
function encoded(column, value) {
  const marker = column.marksGaps ? [Number(value === null)] : [];
  if (!column.levels) return [Math.fround(clip((value ?? column.typical) - column.offset, -1e30, 1e30)), ...marker];
  const found = value === null ? -1 : findLevel(column.levels, value);
  const code = found < 0 ? column.levels.indexOf(column.typical) : found;
  const flags = column.levels.length ? column.levels.map((_, each) => Number(each === code)) : [1];
  return [...flags.slice(Number(flags.length === 2)), ...marker];
}

// survcore/models/formula.py
function gelu(x) {
  const t = 1 / (1 + Math.abs(x) * 0.3275911 * Math.SQRT1_2);
  const tail = [1.061405429, -1.453152027, 1.421413741, -0.284496736, 0.254829592].reduce((p, c) => (p + c) * t, 0);
  return (x + Math.abs(x) * (1 - tail * Math.exp((-x * x) / 2))) / 2;
}

const ACTIVATIONS = {
  relu: (x) => Math.max(x, 0),
  selu: (x) => 1.0507009873554805 * (x > 0 ? x : 1.6732632423543772 * Math.expm1(x)),
  silu: (x) => (x * (1 + Math.tanh(x / 2))) / 2,
  gelu,
  tanh: Math.tanh,
};

function splineTerms(z, knots) {
  const cubes = knots.map((knot) => Math.max(z - knot, 0) ** 3), last = knots.length - 1;
  return knots.slice(0, -2).map((knot, at) => {
    const mix = (knots[last] - knot) / (knots[last] - knots[last - 1]);
    return (cubes[at] - cubes[last - 1] * mix + cubes[last] * (mix - 1)) / (knots[last] - knots[0]) ** 2;
  });
}

const STEPS = {
  clip: (x, { low, high }) => x.map((value, at) => clip(value, low[at], high[at])),
  logs: (x, { columns, shift, floor }) => x.map((value, column) => {
    const at = columns.indexOf(column);
    return at < 0 ? value : Math.log(Math.max(value + shift[at], floor[at]));
  }),
  scale: (x, { centre, factor, limit }) => x.map((value, at) => {
    const z = (value - centre[at]) * factor[at];
    return limit === null ? z : z / Math.sqrt(1 + (z / limit) ** 2);
  }),
  bends: (x, { columns, at, level }) => [
    ...x, ...columns.map((column, each) => Math.tanh(2 * (x[column] - at[each])) / 2 - level[each]),
  ],
  splines: (x, { columns, knots, mixing }) => [...x, ...columns.flatMap((column, at) => {
    const powers = [1, x[column], ...splineTerms(x[column], knots[at])];
    return [0, 1].map((term) => dot(powers, mixing[at].map((row) => row[term])));
  })],
  products: (x, { first, second }) => [...x, ...first.map((column, each) => x[column] * x[second[each]])],
  linear: (x, { weight, bias, activation }, member) => weight[member % weight.length].map((row, at) => {
    const output = dot(row, x) + bias[member % bias.length][0][at];
    return activation ? ACTIVATIONS[activation](output) : output;
  }),
};

const follow = (steps, x, member) => steps.reduce((values, step) => STEPS[step.kind](values, step, member), x);

function scoresOf({ terms }, x) {
  const outputs = terms.flatMap((steps) => {
    const { length } = steps.at(-1).weight;
    return Array.from({ length }, (_, member) => follow(steps, x, member).map((score) => score / length));
  });
  return outputs[0].map((_, at) => sum(outputs.map((each) => each[at])));
}

// survcore/stats/hazards.py: one cause's cumulative hazard since `entry`, as a function of time.
function hazardOf({ scores, periods, baseline }, entry) {
  const logAt = (time) => baseline.log_hazard[countUpTo(baseline.times, time, true) - 1] ?? -Infinity;
  const logRisks = periods.basis.map((cosines) => dot(cosines, scores));
  const fromZero = (time) => {
    if (!periods.cuts.length) return Math.exp(Math.min(logRisks[0] + logAt(time), 700));
    const reached = [-Infinity, ...periods.cuts, Infinity].map((cut) => Math.exp(logAt(Math.min(cut, time))));
    return sum(logRisks.map((each, at) => Math.exp(Math.min(each, 350)) * (reached[at + 1] - reached[at])));
  };
  const before = entry === null ? 0 : fromZero(entry);
  return (time) => Math.max(fromZero(time) - before, 0);
}

/** A function from a time to the risks of the event and of a competing event. */
function risksOf(hazards, grid) {
  if (hazards.length === 1) return (time) => [-Math.expm1(-hazards[0](time)), 0];
  const onGrid = [-1, ...grid, Infinity].map((time) => hazards.map((hazard) => hazard(time)));
  const perHazard = onGrid.slice(1).map((after, at) => {
    const [from, to] = [sum(onGrid[at]), sum(after)];
    return to > from ? (Math.exp(-from) - Math.exp(-to)) / (to - from) : 0;
  });
  const soFar = [[0, 0]];
  const within = (at, now) => now.map((each, cause) => soFar[at][cause] + (each - onGrid[at][cause]) * perHazard[at]);
  grid.forEach((_, at) => soFar.push(within(at, onGrid[at + 1])));
  return (time) => within(countUpTo(grid, time, true), hazards.map((hazard) => hazard(time))).map((risk) => clip(risk, 0, 1));
}

// survcore/stats/risk_variance.py
const LEAST_SURVIVAL = 1e-9, LONGEST_REACH = 40, Z95 = 1.959963984540054;

function weightsOf(risks) {
  const survival = risks.map((both) => Math.max(1 - sum(both), LEAST_SURVIVAL));
  const pieces = risks.slice(1).map((both, at) => {
    const rises = both.map((risk, cause) => risk - risks[at][cause]), fall = sum(rises);
    const shares = rises.map((rise) => (fall > 0 ? rise / fall : 0)), hazard = Math.log(survival[at] / survival[at + 1]);
    const gainedLessLost = survival[at + 1] * shares[0] - (risks.at(-1)[0] - both[0]);
    return shares.map((share, cause) => share * hazard * gainedLessLost + (cause ? -1 : 1) * fall * shares[0] * shares[1]);
  });
  return [0, 1].map((cause) => pieces.map((piece) => piece[cause]));
}

function varianceOf(cause, weights, covered, features) {
  const ofBaseline = sum(weights.map((weight, at) => weight ** 2 / Math.max(cause.events[at] * covered[at], 1)));
  return ofBaseline + sum(cause.variances.map((variances, cosine) => {
    const own = weights.map((weight, at) => weight * cause.basis[at][cosine]), total = sum(own);
    const distance = features.map((value, at) => total * value - sum(own.map((w, piece) => w * cause.centres[piece][at])));
    const along = variances.map((_, at) => sum(distance.map((value, feature) => value * cause.directions[feature][at])));
    return dot(along.map((each) => each ** 2), variances) + cause.rest[cosine] * total ** 2;
  }));
}

const shortfallOf = ({ missed, centres }, weights, features) =>
  missed ? sum(weights.map((weight, at) => weight * (dot(missed, features) - dot(missed, centres[at])))) : 0;

// survcore/models/uncertainty.py: a function from a time to the 95% limits of the risk, or to null if there are none.
function limitsOf({ design, edges, causes }, x, plain, risksAt, entry) {
  const ends = edges.slice(1), atEdges = ends.map(risksAt), terms = design.length ? follow(design, x, 0) : [];
  return (time) => {
    const atEnd = risksAt(time), risk = Math.min(atEnd[0], 1 - LEAST_SURVIVAL), hazard = -Math.log1p(-risk);
    if (!risk) return null;
    const rising = [[0, 0]];
    for (const both of atEdges) rising.push(both.map((each, at) => clip(each, rising.at(-1)[at], atEnd[at])));
    const weights = weightsOf(rising);
    const covered = ends.map((end, at) => (clip(time, edges[at], end) - clip(entry ?? -Infinity, edges[at], end)) / (end - edges[at]));
    const features = causes.map((_, at) => [...terms, plain[at]?.scores[0] ?? 0]);
    const spread = Z95 * Math.sqrt(sum(causes.map((cause, at) => varianceOf(cause, weights[at], covered, features[at]))));
    const short = sum(causes.map((cause, at) => shortfallOf(cause, weights[at], features[at])));
    const reach = [Math.min(short, 0) - spread, Math.max(short, 0) + spread].map((each) => each / ((1 - risk) * hazard));
    return reach.map((each) => -Math.expm1(-hazard * Math.exp(clip(each, -LONGEST_REACH, LONGEST_REACH))));
  };
}

// survcore/models/fitted.py
function loadModel({ parts, arrays, columns, entry: entryName, missing }) {
  const { predictor, recalibrations, uncertainty } = rebuilt(parts, arrays);
  const unmodelled = { scores: [0], periods: { cuts: [], basis: [[1]] } };
  /** For values by column name: the `entry`, the `last` time known, and functions of time for `risks` and `limits`. */
  return (values) => {
    const given = (name) => (Object.hasOwn(values, name) ? values[name] : null);
    const entry = entryName === null ? null : parseFloat(given(entryName));
    if (entry !== null && !(entry >= 0)) throw new RangeError(`${entryName} is needed, and must be zero or more.`);
    const x = columns.flatMap((column) => encoded(column, replayed(column, given(column.name), missing)));
    const plain = predictor.causes.map((cause) => ({ ...cause, scores: scoresOf(cause.formula, x) }));
    if (!plain.every(({ scores }) => scores.every(Number.isFinite))) throw new RangeError("A value is far too large.");
    const causes = recalibrations.reduce((before, { slopes, baselines }) => slopes.map((slope, at) => {
      const { scores, periods } = before[at] ?? unmodelled;
      return { scores: scores.map((score) => slope * score), periods, baseline: baselines[at] };
    }), plain);
    const { grid } = (recalibrations.at(-1) ?? predictor).timeline;
    const risks = risksOf(causes.map((cause) => hazardOf(cause, entry)), grid);
    const limits = uncertainty ? limitsOf(uncertainty, x, plain, risks, entry) : () => null;
    return { entry, last: causes[0].baseline.last_time, risks, limits };
  };
}

const CALCULATOR = JSON.parse(document.getElementById("calculator").textContent);
const predict = loadModel(CALCULATOR.model);

/**
 * {risk, competing, interval} by `time`, as Python's `model.prediction` and `model.risk_interval` give them.
 * `values` is keyed by column name; one that is null or left out is imputed. `time` is in the model's unit and, with
 * late entry, on its own scale, such as an age.
 */
function predictOutlook(values, time) {
  const { last, risks, limits } = predict(values);
  if (!(time >= 0 && time <= last)) throw new RangeError(`Choose a time from 0 to ${last}, where follow-up ends.`);
  const [risk, competing] = risks(time);
  return { risk, competing, interval: limits(time) };
}

/** The chance of the event by `time`. See `predictOutlook`. */
function predictRisk(values, time) {
  return predictOutlook(values, time).risk;
}
