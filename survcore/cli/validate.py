"""Judge a saved model on another table of patients, and optionally recalibrate it for them."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from survcore.cli.cohort_options import add_cohort_arguments, spec_from
from survcore.cli.matching_options import add_matching_arguments, matching_from


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, metavar="MODEL", help="a model file")
    add("file", type=Path, metavar="FILE", help="the table of patients, with the model's columns and their outcomes")
    add("--out", type=Path, metavar="DIR", required=True, help="the folder to write to")
    add("--horizon", type=float, metavar="T", help="the time at which risks are judged, in the model's unit")
    add(
        "--recalibrate",
        nargs="?",
        const="slope",
        choices=["slope", "baseline"],
        help="also write recalibrated.survcore, with a new baseline hazard and slope, or the baseline alone",
    )
    add(
        "--same-time-unit",
        action="store_true",
        help="the table counts time as the model does, though it looks otherwise",
    )

    add = parser.add_argument_group("comparison").add_argument
    add("--compare-model", type=Path, action="append", default=[], metavar="MODEL", help="such as cox.survcore")
    add("--compare-score", metavar="COL", help="an existing score or stage in this table")
    add("--compare", action="append", default=[], metavar="NAME", help="lasso, forest or boosting; repeatable")
    add("--trained-on", type=Path, nargs="+", metavar="FILE", help="for --compare: the model's table, and any joined")
    add_matching_arguments(parser)
    add_cohort_arguments(parser)


def execute(args: Namespace) -> None:
    from survcore.data.cohort import build_cohort
    from survcore.data.new_patients import external_cohort
    from survcore.evaluation.external import describe_outcome
    from survcore.evaluation.faults import overall_faults
    from survcore.export.destination import VALIDATION, check_folder
    from survcore.export.model_file import load_model
    from survcore.report.external_rivals import external_rivals
    from survcore.report.findings import external_findings
    from survcore.report.outputs import write_findings
    from survcore.report.validation import on_the_models_clock

    check_folder(
        args.out, VALIDATION, [args.model, args.file, args.join, *args.compare_model, *(args.trained_on or ())]
    )
    model = load_model(args.model).counting_in(args.model_time_unit)
    spec, matching = spec_from(args, model.spec.for_another_table()), matching_from(args, model.encoder)
    as_read = external_cohort(args.file, spec, model.encoder, args.join, matching)
    cohort = on_the_models_clock(model, as_read, args.same_time_unit, bool(args.time_unit))
    own = args.trained_on and build_cohort(args.trained_on[0], model.spec, *args.trained_on[1:2])
    others = {f"{path.parent.name}/{path.stem}".lstrip("/"): load_model(path) for path in args.compare_model}
    rivals = external_rivals(model, cohort, args.compare_score, args.compare, others, own)
    findings = external_findings(model, cohort, args.horizon, args.recalibrate, rivals)
    write_findings(findings, args.out)
    print(*describe_outcome(model, as_read), "", findings.summary(), "", sep="\n")
    review = findings.review  # Recalibration mends neither a subgroup nor an effect that changes with time.
    if not args.recalibrate and findings.verdict.risks == "off" and overall_faults(review.measures[review.name]):
        print("Add --recalibrate to save a new model whose risks suit these patients.")
    print(f"The report is {args.out / 'report.html'}")
