"""Give each patient of a table their risks and chances of survival."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from survcore.cli.cohort_options import add_reading_arguments, reading_from, table_steps_from
from survcore.cli.matching_options import add_matching_arguments, matching_from

_ROWS_PER_BLOCK = 50_000


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help="a model file")
    parser.add_argument("file", type=Path, metavar="FILE", help="a table with the model's columns")
    parser.add_argument("--out", type=Path, metavar="FILE.csv", required=True, help="or .xlsx; a row for each of FILE")
    when = "a time in the model's unit, or such as '4 years'; repeatable; its horizon by default"
    parser.add_argument("--at", action="append", default=[], metavar="T", help=when)
    parser.add_argument("--interval", action="store_true", help="add the 95%% limits of each risk")
    parser.add_argument("--id", metavar="COL", help="the column that names each row; found unless given")
    parser.add_argument(
        "--stray-text", action="append", default=[], metavar="[COL=]HOW", help="take cells like <5 as number or missing"
    )
    parser.add_argument("--date-order", choices=["day_first", "month_first"], help="for dates of entry or of visits")
    add_matching_arguments(parser)
    add_reading_arguments(parser)


def execute(args: Namespace) -> None:
    import pandas as pd

    from survcore.data.new_patients import new_patients
    from survcore.explain.predictions import asked_times, prediction_table
    from survcore.export.model_file import load_model
    from survcore.export.predictions_file import check_predictions_file, write_predictions
    from survcore.progress import Step

    check_predictions_file(args.out, [args.model, args.file, args.join])
    model = load_model(args.model).counting_in(args.model_time_unit)
    times = asked_times(model, args.at)
    matching = matching_from(args, model.encoder).but(id=args.id)
    spec = model.spec.rewritten(date_order=args.date_order, **table_steps_from(args, model.spec))
    patients = new_patients(args.file, spec, model.encoder, matching, reading_from(args), args.join)
    blocks = []
    for start in range(0, len(patients), _ROWS_PER_BLOCK):
        if len(patients) > _ROWS_PER_BLOCK:
            args.progress(Step("Predicting", start, len(patients)))
        blocks.append(prediction_table(model, patients[start : start + _ROWS_PER_BLOCK], *times, args.interval))
    table = pd.concat(blocks)
    write_predictions(table, args.out)
    unit = f" Times are in {model.spec.time_unit}." if model.spec.time_unit else ""
    caveat = f" Survival holds {model.spec.caveat}." if model.spec.caveat else ""
    entry = " Each risk is for a patient who was event-free at their entry." if model.entries else ""
    print(*patients.notes, f"Wrote {len(table):,} predictions to {args.out}.{unit}{caveat}{entry}", sep="\n")
    if flagged := table.loc[table["flags"] != "", "flags"].tolist():
        print(f"Rows flagged in the column 'flags': {len(flagged):,}. The first: {flagged[0]}")
