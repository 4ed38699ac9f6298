"""Result files that last for months."""

from support import assert_one_line, cli, records


def test_files_rotate_with_whole_lines_and_their_header(tmp_path):
    cli(
        "run",
        "--demo",
        "--jsonl",
        "a.jsonl",
        "--csv",
        "a.csv",
        "--max-mb",
        0.005,
        "--keep",
        2,
        cwd=tmp_path,
    )
    files = sorted(tmp_path.glob("a.jsonl*"), reverse=True)
    assert [path.name for path in files] == ["a.jsonl.2", "a.jsonl.1", "a.jsonl"]
    numbers = [line["frame"] for path in files for line in records(path.read_text())]
    assert numbers == list(range(numbers[0], 240))
    assert [path.read_text()[:13] for path in tmp_path.glob("a.csv*")] == ["source,frame,"] * 3
    assert max(path.stat().st_size for path in tmp_path.glob("a.*")) <= 5000


def test_a_restarted_camera_keeps_what_it_recorded(standin, tmp_path):
    standin("rpicam-vid", "demo")
    options = ("run", "--camera", 0, "--frames", 3, "--csv", "a.csv", "--save", "a.mp4")
    cli(*options, cwd=tmp_path)
    with (tmp_path / "a.csv").open("a") as table:
        table.write("cut by a power fail")
    cli(*options, cwd=tmp_path)
    starts = [line[:3] for line in (tmp_path / "a.csv").read_text().splitlines()]
    assert starts == ["sou", *["cam"] * 3, "cut", *["cam"] * 3]
    assert {path.name for path in tmp_path.glob("*.mp4")} == {"a.mp4", "a-2.mp4"}
    assert_one_line(cli(*options, "--landmarks", cwd=tmp_path), 1, "other columns")
