"""Make a model into a calculator: one HTML file that predicts in any browser."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from survcore.errors import InputError


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help="a model file")
    parser.add_argument("--calculator", type=Path, metavar="FILE.html", required=True, help="the file to write")
    parser.add_argument("--title", default="", metavar="TEXT", help="its heading; by default it names the event")


def execute(args: Namespace) -> None:
    from survcore.export.destination import check_not_input, writing_to
    from survcore.export.model_file import load_model
    from survcore.files import write_atomically
    from survcore.report.calculator import MARK, calculator_html

    path: Path = args.calculator
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"A browser opens a calculator only if its name ends in .html, and {path} does not.")
    model = load_model(args.model)
    contents = calculator_html(model, args.title)
    with writing_to(path):
        check_not_input([path], [args.model])
        if path.exists() and not (path.is_file() and MARK.encode() in path.read_bytes()):
            raise InputError(f"{path} is not a calculator of survcore’s, so it was left as it is. Choose another name.")
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, contents)
    print(f"Wrote the calculator to {path} ({len(contents) / 1000:,.0f} kB). It opens in any browser, offline too.")
    if not model.verdict:
        print("The model file holds no verdict, and the calculator says so. Train it again to get one.")
