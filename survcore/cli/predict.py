"""Give each patient of a table a log-risk and chances of survival."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from survcore.cli.cohort_options import add_reading_arguments, reading_from
from survcore.cli.matching_options import add_matching_arguments, matching_from

_ROWS_PER_BLOCK = 50_000


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help="a model file")
    parser.add_argument("file", type=Path, metavar="FILE", help="a table with the model's columns")
    parser.add_argument("--out", type=Path, metavar="FILE.csv", required=True, help="or .xlsx; a row for each of FILE")
    parser.add_argument(
        "--at", action="append", metavar="T", help="a time in the model's unit; repeatable; its horizon by default"
    )
    parser.add_argument("--id", metavar="COL", help="the column that names each row; found unless given")
    parser.add_argument(
        "--stray-text", action="append", default=[], metavar="COL=HOW", help="take cells like <5 as number or missing"
    )
    add_matching_arguments(parser)
    add_reading_arguments(parser)


def execute(args: Namespace) -> None:
    import pandas as pd
    from tqdm import tqdm

    from survcore.data.new_patients import new_patients
    from survcore.explain.labels import labelled_times
    from survcore.explain.predictions import prediction_table
    from survcore.export.model_file import load_model
    from survcore.export.predictions_file import check_predictions_file, write_predictions

    check_predictions_file(args.out, [args.model, args.file, args.join])
    model = load_model(args.model)
    times = labelled_times(args.at) if args.at else {f"{model.horizon:g}": model.horizon}
    matching = matching_from(args, model.encoder).but(id=args.id)
    found = new_patients(args.file, model.spec, model.encoder, matching, reading_from(args), args.join)
    patients = pd.concat([found.ids.iloc[:, :1], found.predictors], axis=1)
    starts = tqdm(range(0, len(patients), _ROWS_PER_BLOCK), desc="Predicting", leave=False, disable=None)
    table = pd.concat(
        prediction_table(model, patients.iloc[start : start + _ROWS_PER_BLOCK], times) for start in starts
    )
    write_predictions(table, args.out)
    unit = f" Times are in {model.spec.time_unit}." if model.spec.time_unit else ""
    caveat = f" Survival holds {model.spec.caveat}." if model.spec.caveat else ""
    print(f"Wrote {len(table):,} predictions to {args.out}.{unit}{caveat}")
    if flagged := table.loc[table["flags"] != "", "flags"].tolist():
        print(f"Rows flagged in the column 'flags': {len(flagged):,}. The first: {flagged[0]}")
