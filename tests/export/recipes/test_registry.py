import subprocess
import sys

from support import deep

from edgefer.export.recipes.registry import CLIP_RECIPES, RECIPES, find_recipe


def test_help_lists_every_recipe_and_imports_none():
    script = """if True:
        import sys
        from edgefer.edge.cli.commands.training import train
        train(["--help"], standalone_mode=False)
        print(*sys.modules, file=sys.stderr)
    """
    finished = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert set(RECIPES) <= set(finished.stdout.replace(",", " ").split())
    imported = set(finished.stderr.split())
    assert "edgefer.export.recipes.registry" in imported
    assert not imported & {"sklearn", "torch", "onnx", "scipy"}


@deep
def test_the_recipes_listed_for_clips_are_those_that_read_movement():
    assert [name for name in RECIPES if find_recipe(name).needs_movement] == list(CLIP_RECIPES)
