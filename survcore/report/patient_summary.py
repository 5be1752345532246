"""One patient's prediction on one printable page."""

from base64 import b64encode

from jinja2 import Template

from survcore import __version__
from survcore.explain.contributions import contributions, contributions_figure
from survcore.explain.patient import cautions, durations, headlines, outlook
from survcore.explain.patient_curves import outlook_figures
from survcore.explain.values import OnePatient, described_values, entry_column, one_row
from survcore.explain.wording import NOT_A_DEVICE, source_words
from survcore.models.fitted import FittedModel

_MOST_VALUES = 12
_PAGE = Template(
    """<!doctype html>
<html lang="en"><head><meta charset="utf-8"><title>Patient summary</title>
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
@page { margin: 12mm }
body { font: 10pt/1.35 system-ui, sans-serif; color: #1c2128; background: white; max-width: 186mm; margin: auto }
h1 { font-size: 16pt; margin: 3mm 0 1mm } p { margin: 2mm 0; overflow-wrap: anywhere } small { color: #4a505a }
.row { display: flex; gap: 5mm; margin: 4mm 0; align-items: start } .row > * { flex: 1; min-width: 0 }
.number { display: block; font-size: 15pt; font-weight: 600 }
footer { font-size: 8pt; color: #4a505a; overflow-wrap: anywhere }
img { max-height: 75mm; object-fit: contain }
table { border-collapse: collapse; table-layout: fixed; width: 100%; font-size: 8.5pt }
th, td { text-align: left; padding: 0.4mm 1mm; border-bottom: 1px solid #e6e8eb }
td { white-space: nowrap; overflow: hidden; text-overflow: ellipsis }
</style></head><body>
<h1>{{ label | truncate(60, true) }}</h1>
<p>{{ outlook.words }} {{ outlook.group }} {{ outcome }}</p>
{% if flags %}<p><b>Take care.</b> {{ flags | truncate(500) }}</p>{% endif %}
<div class="row">{% for name, value, help in headlines %}
<div>{{ name }}<span class="number">{{ value }}</span><small>{{ help }}</small></div>{% endfor %}</div>
<p>{{ outlook.uncertainty }}</p>
{% macro picture(at) %}
<img alt="{{ pictures[at][0] }}" src="data:image/svg+xml;base64,{{ pictures[at][1] }}">
{% endmacro %}
<div class="row">{{ picture(0) }}{{ picture(1) }}</div>
<div class="row">{% if pictures[2:] %}{{ picture(2) }}{% endif %}
<div><table><tr><th style="width: 42%">Column<th>Patient<th>Typical<th>Note</tr>
{% for row in values.itertuples() %}
<tr><td>{{ row.label }}<td>{{ row.value }}<td>{{ row.typical }}<td>{{ row.note }}</tr>{% endfor %}
</table>
{% if others %}<small>And {{ "{:,}".format(others) }} columns that contribute less.</small>{% endif %}</div></div>
<footer>{% if verdict %}<b>How good is this model?</b> {{ verdict | truncate(700) }} {% endif %}
{{ source }} {{ notice }}</footer>
</body></html>""",
    autoescape=True,
)


def patient_summary(
    model: FittedModel, patient: OnePatient, label: str = "Patient summary", horizon: float | None = None
) -> bytes:
    """One patient's outlook, its interval and its reasons, as an HTML page that needs no network.

    Parameters
    ----------
    model : from `run` or `load_model`. Its verdict is printed too, if it has one.
    patient : a frame of one row, a Series or a dict
    label : the page's heading
    horizon : the time after entry by which risks are given; the model's own by default

    Examples
    --------
    >>> Path("patient.html").write_bytes(patient_summary(model, patient))  # doctest: +SKIP
    """
    from survcore.export.print_figure import figure_bytes  # matplotlib is slow to load, and pages import this

    patient = one_row(patient)
    found = outlook(model, patient, horizon)
    shares = contributions(model, patient, horizon=found.horizon)
    figures = [*outlook_figures(model, patient, horizon)]
    if shares.any():  # The typical patient's are all zero.
        figures.append(contributions_figure(model, patient, shares, found.horizon))
    listed, entry = shares.abs().nlargest(_MOST_VALUES).index, entry_column(model)
    page: str = _PAGE.render(
        label=label,
        outcome=model.spec.outcome_words,
        outlook=found,
        headlines=headlines(model, found) + durations(model, found),
        pictures=[(figure.title, b64encode(figure_bytes(figure, "svg")).decode()) for figure in figures],
        values=described_values(model, patient, list(dict.fromkeys([entry.name, *listed] if entry else listed))),
        others=len(shares) - len(listed),
        flags=" ".join(cautions(model, patient, found.horizon)),
        source=f"{source_words(model)} Made with survcore {__version__}.",
        verdict=model.verdict,
        notice=NOT_A_DEVICE,
    )
    return page.encode()
