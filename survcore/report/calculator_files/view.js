// The calculator's page. A user's text reaches it only as textContent.
const { fields, horizons, words, timeAxis, cohort, competing, groups } = CALCULATOR.page;
const CURVE_POINTS = 120, PLOT = { left: 42, right: 392, top: 10, bottom: 222 };
const ENDINGS = competing ? ["event", "competing", "neither"] : ["event", "neither"];
const byId = (id) => document.getElementById(id);

const percent = (risk) => (risk < 0.005 ? "under 1%" : risk >= 0.995 ? "over 99%" : `${Math.round(100 * risk)}%`);
const about = (count) => (count === 0 ? "fewer than 1" : count === 100 ? "more than 99" : `about ${count}`);

function drawn(tag, attributes, text = "") {
  const shape = document.createElementNS(byId("curve").namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, value);
  shape.textContent = text;
  return shape;
}

function written(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

/** Reads 7,5 and 1,250. The training range settles which kind of comma it is; if it can't, the user must. */
function readNumber(typed, { low, high }) {
  const text = typed.replace("−", "-");
  const decimal = /^[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?$/i.test(text) ? [Number(text.replace(",", "."))] : [];
  const grouped = /^[+-]?[1-9]\d{0,2}([, ]\d{3})+(\.\d+)?$/.test(text) ? [Number(text.replace(/[, ]/g, ""))] : [];
  const readings = [...decimal, ...grouped].filter(Number.isFinite);
  const likely = readings.length > 1 ? readings.filter((each) => low <= each && each <= high) : readings;
  if (likely.length === 1) return likely[0];
  throw new RangeError(readings.length ? `Type ${grouped[0]} or ${decimal[0]}.` : "This is not a number.");
}

/** A control's value, or undefined if it can't be read, with the note that goes below it. */
function read(field, text) {
  if (!text.trim()) {
    return field.entry ? { note: "This is needed.", state: "wrong" }
      : { value: null, shown: "not known", note: `Not known: taken as ${field.typical}`, state: "unusual" };
  }
  if (field.levels) return { value: field.levels[text], shown: field.levels[text], note: "", state: "" };
  try {
    const value = readNumber(text.trim(), field), shown = String(value);
    if (field.entry && value < 0) throw new RangeError("This must be zero or more.");
    if (replayed(field, value, CALCULATOR.model.missing) === null) return read(field, "");
    const inside = field.low <= value && value <= field.high;
    return { value, shown, note: inside ? field.range : `Outside ${field.range}`, state: inside ? "" : "unusual" };
  } catch (error) {
    return { note: error.message, state: "wrong" };
  }
}

function showNote(place, { note, state }) {
  Object.assign(place, { textContent: note, className: `hint ${state}` });
}

function countsOf([event, other]) {
  const first = Math.round(100 * event), second = Math.min(Math.round(100 * other), 100 - first);
  return competing ? [first, second, 100 - first - second] : [first, 100 - first];
}

function showPeople(counts) {
  const kinds = counts.flatMap((count, at) => Array(count).fill(ENDINGS[at]));
  byId("people").replaceChildren(...kinds.map((kind, at) =>
    drawn("use", { href: "#person", x: 18 * (at % 10), y: 23 * Math.floor(at / 10), class: kind })));
  counts.forEach((count, at) => (byId(`count-${at}`).textContent = count));
}

/** The patient's risks at evenly spaced times since entry, as far as the model knows them. */
function curveOf({ entry, last, risks }) {
  const times = Array.from({ length: CURVE_POINTS + 1 }, (_, at) => (timeAxis.last * at) / CURVE_POINTS);
  return times.filter((time) => entry + time <= last).map((time) => [time, ...risks(entry + time)]);
}

function showCurve(patient, changed, horizon) {
  const curve = curveOf(patient), other = changed ? curveOf(changed) : [];
  const band = competing ? [] : curve.map(([time, risk]) => [time, ...(patient.limits(patient.entry + time) ?? [risk, risk])]);
  const highest = Math.max(...[...curve, ...other, ...cohort].map(([, risk]) => risk), ...band.map((each) => each[2]));
  const top = competing ? 1 : [0.1, 0.2, 0.4, 0.6, 0.8].find((each) => each >= highest) ?? 1, steps = top < 0.2 || top === 1 ? 5 : 4;
  const x = (time) => PLOT.left + ((PLOT.right - PLOT.left) * time) / timeAxis.last;
  const y = (risk) => PLOT.bottom - ((PLOT.bottom - PLOT.top) * risk) / top;
  const path = (points) => points.map(([time, risk]) => `${x(time).toFixed(1)},${y(risk).toFixed(1)}`).join(" ");
  const line = (points, kind) => drawn("polyline", { points: path(points), class: `line ${kind}` });
  const area = (rows, low, high, kind) => drawn("polygon", {
    points: path([...rows.map((row) => [row[0], high(row)]), ...rows.map((row) => [row[0], low(row)]).reverse()]), class: kind,
  });
  const levels = Array.from({ length: steps + 1 }, (_, at) => (top * at) / steps);
  const areas = competing
    ? [
      area(curve, (row) => row[1] + row[2], () => 1, "band neither"),
      area(curve, (row) => row[1], (row) => row[1] + row[2], "competing"),
      area(curve, () => 0, (row) => row[1], "event"),
    ]
    : [area(band, (row) => row[1], (row) => row[2], "band event"), line(cohort, "cohort"), line(curve, "own")];
  byId("curve").replaceChildren(
    ...levels.flatMap((level) => [
      line([[0, level], [timeAxis.last, level]], "grid"),
      drawn("text", { x: PLOT.left - 6, y: y(level) + 4, "text-anchor": "end" }, `${Math.round(100 * level)}%`),
    ]),
    ...timeAxis.ticks.map((tick) => drawn("text", { x: x(tick * timeAxis.per), y: PLOT.bottom + 16, "text-anchor": "middle" }, tick)),
    drawn("text", { x: x(timeAxis.last / 2), y: PLOT.bottom + 34, "text-anchor": "middle" }, timeAxis.label),
    ...areas, line(other, "changed"), line([[horizon, 0], [horizon, top]], "horizon"),
  );
  byId("changed-key").hidden = !changed;
}

/** The patient with the one value changed, if a change has been chosen. */
function showWhatIf(values, horizon, risks) {
  const field = fields[byId("change").value], control = byId(field?.levels ? "to-level" : "to-number");
  for (const each of [byId("to-level"), byId("to-number")]) each.parentElement.hidden = !field || each !== control;
  const reading = field ? read(field, control.value) : { note: "", state: "" };
  showNote(byId("to-note"), reading);
  byId("what-if").classList.toggle("unused", reading.value === undefined);
  byId("what-if-result").textContent = "";
  if (reading.value === undefined) return null;
  const changed = predict({ ...values, [field.name]: reading.value }), after = changed.risks(changed.entry + horizon.time);
  const sentences = after.slice(0, 1 + competing).map((risk, cause) =>
    `the risk of ${words.endings[cause]} would be ${percent(risk)} in place of ${percent(risks[cause])}`);
  const beyond = changed.entry + horizon.time > changed.last ? ` ${words.beyond}` : "";
  byId("what-if-result").textContent = `With ${field.label} = ${reading.shown}, ${sentences.join(", and ")}.${beyond}`;
  return changed;
}

function showRisk(patient, horizon, risks, unusual) {
  const end = patient.entry + horizon.time, limits = patient.limits(end), counts = countsOf(risks);
  const interval = limits ? `95% interval ${limits.map(percent).join(" to ")}` : "";
  const others = competing ? `, ${about(counts[1])} would have ${words.toHave[1]} first, and ${about(counts[2])} would have neither` : "";
  const texts = {
    "risk-label": horizon.heading, risk: percent(risks[0]), interval, "bar-label": horizon.label, "bar-risk": percent(risks[0]),
    "bar-interval": interval, "interval-note": limits ? words.interval : words.noInterval,
    sentence: `Of 100 patients like this one, ${about(counts[0])} would have ${words.toHave[0]} ${horizon.span}${others}${words.caveat}. `
      + `In the whole cohort the risk is ${percent(horizon.cohortRisk)}.`,
    group: groups?.sentences[countUpTo(groups.cuts, patient.risks(patient.entry + groups.horizon)[0], true)] ?? "",
    cautions: [...unusual, ...(end > patient.last ? [words.beyond] : [])].join(" "),
  };
  for (const [id, text] of Object.entries(texts)) byId(id).textContent = text;
  const [low, high] = limits ?? [risks[0], risks[0]];
  Object.assign(byId("range").style, { left: `${100 * low}%`, width: `${100 * (high - low)}%` });
  byId("mark").style.left = `${100 * risks[0]}%`;
  showPeople(counts);
}

function update() {
  const form = byId("patient"), horizon = horizons[form.elements.horizon.value];
  const readings = fields.map((field, at) => read(field, form.elements[`field-${at}`].value));
  readings.forEach((reading, at) => showNote(byId(`note-${at}`), reading));
  byId("printed").replaceChildren(...fields.map(({ label }, at) => {
    const row = written("p", "");
    row.append(written("span", label), written("b", readings[at].shown));
    return row;
  }));
  try {
    if (readings.some(({ value }) => value === undefined)) throw new RangeError("Correct the box that is marked in red.");
    const values = Object.fromEntries(fields.map(({ name }, at) => [name, readings[at].value]));
    const patient = predict(values), risks = patient.risks(patient.entry + horizon.time);
    const unusual = fields.filter((_, at) => readings[at].state).map(({ label }) => label);
    const named = unusual.slice(0, 4).join(", ") + (unusual.length > 4 ? ` and ${unusual.length - 4} more` : "");
    const cautions = unusual.length ? [`Not known, or outside the training range: ${named}.`] : [];
    if (fields.some(({ entry }, at) => entry && readings[at].state)) cautions.push(words.unusualEntry);
    showRisk(patient, horizon, risks, cautions);
    showCurve(patient, showWhatIf(values, horizon, risks), horizon.time);
    document.body.classList.remove("refused");
  } catch (error) {
    byId("refusal").textContent = byId("bar-label").textContent = error.message;
    byId("bar-risk").textContent = byId("bar-interval").textContent = "";
    document.body.classList.add("refused");
  }
}

/** A first change to try: another level, or the typical number. */
function offerChange() {
  const place = byId("change").value, field = fields[place];
  if (field?.levels) {
    byId("to-level").replaceChildren(...field.levels.map((level, at) => new Option(level, at)));
    byId("to-level").selectedIndex = Number(byId("patient").elements[`field-${place}`].value === "0" && field.levels.length > 1);
  } else if (field) byId("to-number").value = field.typical;
}

byId("change").addEventListener("input", offerChange);
byId("print").addEventListener("click", () => window.print());
document.addEventListener("input", update);
document.addEventListener("submit", (event) => event.preventDefault());
document.addEventListener("reset", () => setTimeout(update));
update();
