"""`edgefer train` and `edgefer evaluate`: the only commands that reach into `export`."""

import json
from pathlib import Path

import click

from edgefer.edge.cli import options
from edgefer.edge.errors import UsageError
from edgefer.edge.extras import needs_extra
from edgefer.edge.text import printable

_PATH = click.Path(path_type=Path)
_set = click.option(
    "--set", "assignments", multiple=True, metavar="KEY=VALUE", help="Such as variant=paper."
)
_exclude = click.option("--exclude", multiple=True, metavar="LABEL", help="Leave this class out.")


@click.command()
@click.argument("recipe")
@click.argument("data", type=_PATH, required=False)
@click.option("-o", "--output", type=_PATH, required=True, metavar="FILE.efm", help="The artifact.")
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
    """Train a model on labelled clips.

    RECIPE is geometry-svm, geometry-knn, geometry-tree, geometry-mlp, hoghof-svm, vgg-lstm or
    fusion. DATA is a folder with a folder for each label,
    a CSV of path,label,subject, or a known dataset such as CK+.
    """
    if untrained == (data is not None):
        raise click.UsageError("Give either DATA or --untrained.")
    with needs_extra("train"):
        from edgefer.export import training
        from edgefer.export.untrained import make_untrained

    training.check_target(output, [".efm"])
    artifact = (
        training.train(recipe, data, assignments, exclude)
        if data
        else make_untrained(recipe, assignments)
    )
    artifact.save(output)
    size_kb = output.stat().st_size / 1000
    click.echo(printable(f"{output}: {size_kb:.0f} KB, labels {', '.join(artifact.labels)}"))


@click.command()
@click.argument("what", metavar="(M | RECIPE)")
@click.argument("data", type=_PATH)
@click.option(
    "--split",
    type=click.Choice(["subject", "stratified"]),
    help="For a recipe. By subject, where subjects are known.",
)
@_set
@_exclude
@click.option("--plot", type=_PATH, metavar="FILE.png", help="Draw the confusion matrix.")
@options.as_json
def evaluate(
    what: str,
    data: Path,
    split: str | None,
    assignments: tuple[str, ...],
    exclude: tuple[str, ...],
    plot: Path | None,
    as_json: bool,
) -> None:
    """Score a model on labelled data, or cross-validate a recipe on it."""
    from edgefer.edge.sources.photos import is_photo

    with needs_extra("train"):
        from edgefer.export import evaluation, presentation, training

    if plot:
        training.check_target(plot, presentation.PICTURE_SUFFIXES)
        # There it could replace a photo, and would be taken for one by the next run.
        folder = (data if data.is_dir() else data.parent).resolve()
        if is_photo(plot) and folder in plot.resolve().parents[1:]:
            raise UsageError(f"--plot {plot} lies among the data; put it elsewhere")
    report = evaluation.evaluate(what, data, split, assignments, exclude)
    if as_json:
        click.echo(json.dumps(report))
    else:
        presentation.print_report(report)
    if plot:
        with needs_extra("train"):
            presentation.save_confusion_picture(report, plot)
