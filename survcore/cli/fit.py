"""Train a model, validate it beside Cox, and write the model, plan, measures and report."""

import json
import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from survcore.cli.cohort_options import add_cohort_arguments, spec_from
from survcore.errors import InputError
from survcore.progress import Step

if TYPE_CHECKING:
    from survcore.runs.plan import Plan


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="the table of patients")
    parser.add_argument("--out", type=Path, metavar="DIR", required=True, help="the folder to write to")
    parser.add_argument("--plan", type=Path, metavar="JSON", help="repeat a run; other options overrule the plan")

    add = parser.add_argument_group("model").add_argument
    add("--model", metavar="NAME", help="deepsurv (the default), autoencoder or cox")
    add("--tune", action="store_true", default=None, help="search for settings instead of using the quick preset")
    add("--set", action="append", default=[], metavar="NAME=VALUE", help="a setting or range as JSON; repeatable")
    add("--seed", type=int, metavar="N", help="0 by default")
    add("--device", metavar="NAME", help="cpu or cuda; by default cuda if it works and the data are large")
    add("--workers", type=int, metavar="N", help="processes to use; one for each core by default")
    add("--cluster", metavar="ADDRESS", help="send folds, trials and resamples to this Dask scheduler")

    add = parser.add_argument_group("validation").add_argument
    add("--validation", dest="scheme", choices=["auto", "cv", "holdout", "column", "bootstrap", "none"])
    add("--folds", type=int, metavar="N", help="for cv; 5 by default")
    add("--test-fraction", type=float, metavar="SHARE", help="for holdout; 0.2 by default")
    add("--split-by", dest="column", metavar="COL", help="hold out each value of this column in turn")
    add("--test-value", dest="test_values", action="append", metavar="V", help="or just these values; repeatable")
    add("--resamples", type=int, metavar="N", help="for bootstrap; 100 by default")
    add("--repeat-search", action="store_true", default=None, help="search again in each bootstrap resample")
    add("--horizon", type=float, metavar="T", help="the time at which risks are judged")
    add(
        "--risk-cut",
        dest="risk_cuts",
        action="append",
        metavar="RISK",
        help="where a risk group begins, such as 10%%; repeatable",
    )

    add = parser.add_argument_group("comparison and hazard ratios").add_argument
    add("--compare", action="append", choices=["lasso", "forest", "boosting"], help="another learner; repeatable")
    add("--compare-score", metavar="COL", help="an existing score or stage, which is kept out of the predictors")
    add("--compare-without", action="append", metavar="COL", help="the same model without this column; repeatable")
    add("--ratios", choices=["auto", "classical", "penalised"], help="classical by default, where events allow")
    add("--reference", action="append", default=[], metavar="COL=LEVEL", help="a category's reference; repeatable")
    add_cohort_arguments(parser)


def execute(args: Namespace) -> None:
    from survcore.cli.inspect import describe_cohort
    from survcore.data.cohort import build_cohort
    from survcore.evaluation.baseline_columns import unsplit_site
    from survcore.export.destination import TRAINING, check_folder
    from survcore.parallel import copy_this_process, using
    from survcore.report.outputs import write_outputs
    from survcore.runs.rivals import with_score_set_aside
    from survcore.runs.workflow import run_cohort
    from survcore.service.resuming import resumable

    plan, inputs = _plan(args), [args.file, args.join]
    check_folder(args.out, TRAINING, inputs)
    if args.own_process and not args.cluster:
        copy_this_process(args.workers)
    cohort = with_score_set_aside(build_cohort(args.file, plan.cohort_spec(), args.join), plan.compare_score)
    print(describe_cohort(cohort), end="\n\n", flush=True)
    with (
        using(workers=args.workers, cluster=args.cluster),
        resumable(cohort.digest + plan.to_json(), inputs) as resumed,
    ):
        if resumed:
            print("Going on from where this run was interrupted.", end="\n\n", flush=True)
        result = run_cohort(cohort, plan, args.progress)
        args.progress(Step("Writing the report", 0, 0))
        findings = write_outputs(result, args.out)
    print(findings.summary())
    if site := unsplit_site(cohort, plan.validation):
        print(f"\nTo judge the model at new sites, add --split-by {shlex.quote(site)}.")
    print(f"\nThe model, plan, measures and report are in {args.out}.")


def _plan(args: Namespace) -> "Plan":
    from survcore.runs.plan import Plan

    base = Plan.from_json(args.plan.read_bytes()) if args.plan else Plan(cohort=spec_from(args))
    choices = _given(args, "model", "tune", "seed", "device", "horizon", "ratios", "risk_cuts")
    choices |= _given(args, "compare", "compare_score", "compare_without")
    # A plan's settings are those of its own model and preset.
    same_preset = all(choices.get(name, getattr(base, name)) == getattr(base, name) for name in ("model", "tune"))
    return base.but(
        **choices,
        cohort=spec_from(args, base.cohort),
        settings=(base.settings if same_preset else {}) | dict(map(_setting, args.set)),
        reference=base.reference | dict(map(_reference, args.reference)),
        validation=base.validation.overruled(**_given(args, *type(base.validation).model_fields)),
    )


def _given(args: Namespace, *names: str) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(args, name, None)) is not None}


def _reference(assignment: str) -> tuple[str, str]:
    column, equals, level = assignment.partition("=")
    if not equals:
        raise InputError(f"Write --reference as COL=LEVEL, such as --reference grade=I; not {assignment!r}.")
    return column, level


def _setting(assignment: str) -> tuple[str, Any]:
    name, equals, text = assignment.partition("=")
    if not equals:
        raise InputError(f"Write --set as NAME=VALUE, such as --set dropout=0.3; not {assignment!r}.")
    try:
        return name, json.loads(text)
    except ValueError:
        return name, text
