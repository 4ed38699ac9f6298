"""`edgefer train`, `evaluate` and `compare`: the only commands that reach into `export`."""

import json
import textwrap
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import click

from edgefer.edge.cli import options
from edgefer.edge.cli.messages import save_artifact
from edgefer.edge.core.errors import UsageError
from edgefer.edge.core.extras import needs_extra
from edgefer.edge.core.files import check_target, file_identity

PICTURE_SUFFIXES = (".png", ".svg", ".pdf")

_set = click.option(
    "--set", "assignments", multiple=True, metavar="KEY=VALUE", help="Such as variant=paper."
)
_exclude = click.option("--exclude", multiple=True, metavar="LABEL", help="Leave this class out.")
_split = click.option(
    "--split",
    type=click.Choice(["subject", "stratified"]),
    help="For a recipe. By subject, where subjects are known.",
)


class _ListingRecipes(click.Command):
    """A command whose help ends with the recipes, read from the registry."""

    def format_epilog(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        from edgefer.export.recipes.registry import CLIP_RECIPES, PHOTO_RECIPES

        with formatter.section("Recipes for clips"):
            formatter.write_text(_unbroken(CLIP_RECIPES))
        with formatter.section("Recipes for photos or clips"):
            formatter.write_text(_unbroken(PHOTO_RECIPES))
        formatter.write_paragraph()
        formatter.write_text(
            "DATA is a folder with a folder for each label, a CSV of path,label,subject, or a "
            "known dataset such as CK+."
        )


def _unbroken(names: Iterable[str]) -> str:
    """Wrap a list for Click, which would itself break a name at its hyphen."""
    return "\b\n" + textwrap.fill(", ".join(names), 76, break_on_hyphens=False)


def _plot(meaning: str) -> Callable[[Any], Any]:
    return click.option("--plot", type=options.PATH, metavar="FILE.png", help=meaning)


@click.command(cls=_ListingRecipes)
@click.argument("recipe")
@click.argument("data", type=options.PATH, required=False)
@options.artifact_output
@_set
@_exclude
@click.option(
    "--untrained", is_flag=True, help="With no DATA: only to be timed by `edgefer bench`."
)
def train(
    recipe: str,
    data: Path | None,
    untrained: bool,
    output: Path,
    assignments: tuple[str, ...],
    exclude: tuple[str, ...],
) -> None:
    """Train a model on labelled clips or photos."""
    if untrained == (data is not None):
        raise click.UsageError("Give either DATA or --untrained.")
    check_target(output, [".efm"])
    for assignment in assignments:
        if file_identity(Path(assignment.partition("=")[2].strip())) == file_identity(output):
            raise UsageError(
                f"{output} is an input, in --set {assignment}", hint="name another output"
            )
    with needs_extra("train"):
        from edgefer.export.deep.checkpoints import resumable
        from edgefer.export.recipes import training
        from edgefer.export.recipes.untrained import make_untrained

    if data is None:
        save_artifact(make_untrained(recipe, assignments), output)
        return
    with resumable():
        save_artifact(training.train(recipe, data, assignments, exclude), output)


@click.command(cls=_ListingRecipes)
@click.argument("what", metavar="(M | RECIPE)")
@click.argument("data", type=options.PATH)
@_split
@_set
@_exclude
@_plot("Draw the confusion matrix.")
@options.as_json
def evaluate(what: str, data: Path, plot: Path | None, as_json: bool, **protocol: Any) -> None:
    """Score a model on labelled data, or cross-validate a recipe on it."""
    _check_plot(plot, data)
    with needs_extra("train"):
        from edgefer.export.deep.checkpoints import resumable
        from edgefer.export.evaluation.evaluate import evaluate
        from edgefer.export.evaluation.views import print_report, save_confusion_picture

    with resumable():
        report = evaluate(what, data, **protocol)
    _show(report, as_json, print_report, plot, save_confusion_picture)


@click.command(cls=_ListingRecipes)
@click.argument("data", type=options.PATH)
@click.argument("names", metavar="RECIPE...", nargs=-1, required=True)
@_split
@_set
@_exclude
@_plot("Draw accuracy against latency.")
@options.as_json
def compare(
    data: Path, names: tuple[str, ...], plot: Path | None, as_json: bool, **protocol: Any
) -> None:
    """Compare recipes on the same folds: accuracy, latency and size.

    A RECIPE may have settings of its own, as hog-svm:variant=paper has. A trained model, such as
    default or an .efm file, may stand among them.
    """
    _check_plot(plot, data)
    with needs_extra("train"):
        from edgefer.export.deep.checkpoints import resumable
        from edgefer.export.evaluation.compare import compare
        from edgefer.export.evaluation.comparison_views import (
            print_comparison,
            save_comparison_picture,
        )

    with resumable():
        report = compare(data, names, **protocol)
    _show(report, as_json, print_comparison, plot, save_comparison_picture)


def _check_plot(plot: Path | None, data: Path) -> None:
    from edgefer.edge.sources.photos import is_photo
    from edgefer.export.datasets.reading import lies_among

    if plot:
        check_target(plot, PICTURE_SUFFIXES)
        if is_photo(plot) and lies_among(plot, data):
            raise UsageError(f"--plot {plot} lies among the data", hint="put it elsewhere")


def _show(
    report: dict[str, Any],
    as_json: bool,
    print_tables: Callable[[dict[str, Any]], None],
    plot: Path | None,
    draw: Callable[[dict[str, Any], Path], None],
) -> None:
    if as_json:
        click.echo(json.dumps(report))
    else:
        print_tables(report)
    if plot:
        with needs_extra("train"):
            draw(report, plot)
