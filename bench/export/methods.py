"""The survey's twelve methods under one protocol: FERPlus's Training, scored on PrivateTest.

`train` and `learn` write a small JSON file for each method, so that methods can run side by side
or on another computer. `table` adds the costs, which need no trained weights.
"""

import argparse
import json
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from matplotlib.figure import Figure
from torch.utils.flop_counter import FlopCounterMode

import edgefer
from bench.export.experiment import Experiment
from bench.tables import on_one_core, print_table, with_interval
from edgefer.edge.artifact import load_artifact
from edgefer.edge.core.labels import EXPRESSIONS
from edgefer.edge.sources.opening import DEMO_CLIP
from edgefer.export.deep.loop import DEVICE
from edgefer.export.evaluation.costs import parameter_count
from edgefer.export.features.preparation import Preparation
from edgefer.export.recipes.registry import find_recipe
from edgefer.export.recipes.untrained import make_untrained
from edgefer.export.settings import DataSettings

# Its Tables 6 and 7: % right on FERPlus, parameters and multiply-adds.
SURVEY = {
    "hog-svm": (51.18, None, None),
    "lbp-svm": (17.52, None, None),
    "glcm-svm": (16.49, None, None),
    "lpq-src": (13.52, None, None),
    "cnn": (47.69, 57.91e3, 193.3e6),
    "ada-df": (71.56, 22.05e6, 1.72e9),
    "cnn-sift": (57.00, 7.48e6, 7.48e6),
    "emonext": (76.03, 30.57e6, 4.57e9),
    "fergcn": (31.21, 4872, 0.593e6),
    "gabor-cnn": (68.42, 4.438e6, 10.74e6),
    "resemotenet": (63.12, 80.24e6, 4.35e9),
    "poster": (76.15, 71.8e6, 3.95e9),
}
DEEP = [name for name, (_, parameters, _) in SURVEY.items() if parameters]
SMALL_SET = 2
"""Faces of each expression."""


def train(given):
    started = time.monotonic()
    experiment = Experiment(given.recipe, given.data, None, given.set)
    artifact = experiment.artifact
    artifact.save(given.results / f"{given.recipe}-default.efm")
    kept = ("accuracy", "accuracy_interval", "mean_recall", "samples")
    result = {key: experiment.report[key] for key in kept} | {"card": artifact.card}
    _write(given, "default", result, started)


def learn(given):
    """Fit a paper variant to a few faces, and score the exported int8 file on those same faces."""
    started = time.monotonic()
    recipe = find_recipe(given.recipe)
    settings = recipe.settings_type.parse(["variant=paper", *given.set])
    preparation = Preparation(recipe, given.data, DataSettings(part="training"), [])
    labels = np.array([sample.label for sample in preparation.dataset.samples])
    chosen = [i for label in EXPRESSIONS for i in np.flatnonzero(labels == label)[:SMALL_SET]]
    encoder = recipe.encoder(settings)
    examples = list(preparation.examples(encoder, chosen).values())
    artifact = recipe.fit(examples, settings, encoder)
    guesses = [artifact.labels[s.argmax()] for s in map(recipe.scorer(artifact), examples)]
    result = {"accuracy": np.mean(guesses == labels[chosen]), "networks": list(artifact.networks)}
    _write(given, "paper", result | {"card": artifact.card}, started)


def _write(given, variant, result, started):
    result |= {"set": given.set, "device": DEVICE.type, "s": round(time.monotonic() - started)}
    (given.results / f"{given.recipe}-{variant}.json").write_text(json.dumps(result))


def _read(folder, name, variant):
    return json.loads((folder / f"{name}-{variant}.json").read_text())


def _stored_or_untrained(folder, name, variant):
    if not (path := folder / f"{name}-{variant}.efm").exists():
        make_untrained(name, [f"variant={variant}"]).save(path)
    return load_artifact(path)


def network_size(name, variant):
    """The trainable parameters, and the multiply-adds of the convolutions and matrix products."""
    recipe = find_recipe(name)
    settings = replace(recipe.settings_type.parse([f"variant={variant}"]), untrained=True)
    network = recipe.build(settings, list(EXPRESSIONS)).eval()
    reads = recipe.reads(settings)
    channels = (3 if "colour" in reads else 1) + ("landmarks" in reads)
    with FlopCounterMode(display=False) as counter:
        network(torch.zeros(1, channels, *[recipe.input_size(settings)] * 2))
    trainable = sum(p.numel() for p in network.parameters() if p.requires_grad)
    return trainable, counter.get_total_flops() / 2


def short(count):
    for unit, size in (("G", 1e9), ("M", 1e6), ("K", 1e3)):
        if count and count >= size:
            return f"{count / size:.3g} {unit}"
    return ""


def frame_ms(artifacts, frames, rounds):
    """The least CPU time for a frame of the demo clip, with the models taking turns."""
    clip = list(edgefer.frames(DEMO_CLIP))[:frames]
    recognizers = [edgefer.Recognizer(artifact, for_timing=True) for artifact in artifacts.values()]
    times_ms = np.zeros((rounds, len(recognizers)))
    for place in np.ndindex(times_ms.shape):
        started = time.process_time()
        for frame in clip:
            recognizers[place[1]].process(frame)
        times_ms[place] = 1000 * (time.process_time() - started) / len(clip)
    return dict(zip(artifacts, times_ms.min(axis=0).tolist(), strict=True))


def table(given):
    on_one_core()
    results = {name: _read(given.results, name, "default") for name in SURVEY}
    artifacts = {"default": load_artifact("default")}
    for name in SURVEY:
        artifacts[name] = _stored_or_untrained(given.results, name, "default")
    times_ms = frame_ms(artifacts, frames=120, rounds=7)
    rows = {}
    for name, (accuracy, parameters, operations) in SURVEY.items():
        result = results[name]
        is_deep = name in DEEP
        size = network_size(name, "default") if is_deep else (parameter_count(artifacts[name]), 0)
        gain = 100 * (result["accuracy"] - results["cnn"]["accuracy"])
        rows[f"`{name}`"] = {
            "% right": with_interval(result),
            "Survey": f"{accuracy:.1f}",
            "Over `cnn`": f"{gain:+.1f}" * (is_deep and name != "cnn"),
            "Mean recall": f"{100 * result['mean_recall']:.1f}",
            "Parameters": short(size[0]),
            "Survey's": short(parameters),
            "MACs": short(size[1]),
            "Survey's MACs": short(operations),
            "KB": len(artifacts[name].to_bytes()) // 1000,
            "ms": f"{times_ms[name]:.2f}",
            "Of `default`": f"{times_ms[name] / times_ms['default']:.1f}x",
        }
    print_table("Default variant", rows)
    if given.plot:
        _plot(results, times_ms, given.plot)


def papers(given):
    on_one_core()
    rows = {}
    for name in DEEP:
        result = _read(given.results, name, "paper")
        artifact = _stored_or_untrained(given.results, name, "paper")
        parameters, operations = network_size(name, "paper")
        rows[f"`{name}`"] = {
            "Parameters": short(parameters),
            "Against the survey": f"{parameters / SURVEY[name][1] - 1:+.1%}",
            "MACs": short(operations),
            "ms": frame_ms({name: artifact}, frames=5, rounds=3)[name],
            "Small set's settings": " ".join(result["set"]),
            "% learned": f"{100 * result['accuracy']:.0f}",
        }
    print_table("`variant=paper`", rows)


def _plot(results, times_ms, path):
    figure = Figure((10, 4.6), layout="constrained")
    left, right = figure.subplots(1, 2, sharey=True, width_ratios=(2, 1))
    names = list(SURVEY)[::-1]
    ours = np.array([100 * results[name]["accuracy"] for name in names])
    bounds = 100 * np.array([results[name]["accuracy_interval"] for name in names]).T
    left.errorbar(ours, names, xerr=abs(bounds - ours), fmt="o", label="default variant")
    left.plot([SURVEY[name][0] for name in names], names, "x", label="the survey")
    left.set(xlabel="% right on FERPlus, with its 95% interval", xlim=(0, 100))
    left.legend(loc="lower left")
    left.grid(alpha=0.3)
    right.barh(names, [times_ms[name] for name in names], 0.6)
    right.axvline(times_ms["default"], color="black", linestyle=":")
    right.set(xlabel="ms a frame on one core (dotted: default)")
    figure.savefig(path, dpi=90)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    for work in (train, learn, table, papers):
        command = commands.add_parser(work.__name__, help=work.__doc__)
        command.set_defaults(work=work)
        if work in (train, learn):
            command.add_argument("recipe", choices=SURVEY if work is train else DEEP)
            command.add_argument("data", type=Path, help="the folder with FERPlus")
        command.add_argument("results", type=Path, help="the folder for the methods' files")
        if work is table:
            command.add_argument("--plot", type=Path)
        elif work is not papers:
            command.add_argument("--set", nargs="*", default=[], metavar="KEY=VALUE")
    given = parser.parse_args()
    given.work(given)


if __name__ == "__main__":
    main()
