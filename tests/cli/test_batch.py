"""`thread batch`, against `thread plan`."""

import csv

import numpy as np
import pytest

import scans

LEFT, RIGHT = (0.15, 0.35, 0.08), (-0.15, 0.4, 0.07)
STARTS = ",".join(f"start_{joint}" for joint in range(1, 7))


@pytest.fixture
def batch(thread):
    scans.write_ply(thread.folder / "left.ply", scans.wall([LEFT]))

    def run(table, *flags, code=0):
        (thread.folder / "goals.csv").write_text(table)
        return thread.json("batch", "--goals", "goals.csv", *flags, code=code)

    return run


def test_each_row_gets_the_plan_or_the_refusal_that_it_would_alone(batch, thread):
    scans.write_ply(thread.folder / "right.ply", scans.wall([RIGHT]))
    thread("plan", "left.ply", "--goal", "0.92,0.15,0.35", "-o", "1.h5")
    joints = ",".join(map(str, scans.read(thread.folder / "1.h5")["joints"][0] + 0.05))
    flags = ("--goal", "0.9,-0.15,0.4", "--joints", joints, "--seed", 7)
    thread("plan", "right.ply", *flags, "-o", "3.h5")
    refusal = thread.json("plan", "left.ply", "--goal", "3,0,0.3", "-o", "2.h5", code=3)
    rows = f"0.92,0.15,0.35\n3,0,0.3\n\n0.9,-0.15,0.4,right.ply,7,{joints}\n"
    result = batch(f"x,y,z,scene,seed,{STARTS}\n{rows}", "left.ply", "-o", "out", code=3)
    assert (result["status"], result["planned"]) == ("some_refused", 2)
    assert result["answers"][1]["message"] == refusal["message"]
    with (thread.folder / "out/results.csv").open() as file:
        listed = [(row["row"], row["status"], row["plan"]) for row in csv.DictReader(file)]
    assert listed == [("2", "ok", "1.h5"), ("3", "goal_out_of_reach", ""), ("5", "ok", "3.h5")]
    for name in ("1.h5", "3.h5"):
        made, alone = (scans.read(thread.folder / folder / name) for folder in ("out", "."))
        np.testing.assert_equal(made, alone)

    assert batch("3,0,0.3", "left.ply", "-o", "out", code=2)["status"] == "output_exists"
    batch("3,0,0.3", "left.ply", "-o", "out", "--force", code=3)
    assert not (thread.folder / "out/1.h5").exists()


def test_a_rows_bad_input_spares_the_others(batch):
    table = "x,y,z,scene\n0.6,0,0.4,absent.ply\n600,0,400,left.ply\n0.6,0,0.4,left.ply\n"
    missing, millimetres, sound = batch(table, code=2)["answers"]
    assert "absent.ply" in missing["message"]
    assert (millimetres["status"], sound["status"]) == ("goal_units", "ok")


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("x,y,z\n0.6,0,0.4", "row 2 names no scene"),
        ("x,y,z,q1\n0.6,0,0.4,0", "as start_1 to start_6"),
        ("x,y,z,start_1,start_2\n0.6,0,0.4,0,0", "no column start_3"),
        (f"x,y,z,{STARTS}\n0.6,0,0.4,0,0,,0,0,0", "row 2: start_3 is ''"),
        ("x,y,z,seed\n0.6,0,0.4,-1", "the seed '-1'"),
        ("x,y,z,scene,scan\n0.6,0,0.4,a,b", "comes twice"),
    ],
)
def test_a_table_that_may_mean_something_else_is_refused(batch, table, cause):
    assert cause in batch(table, code=2)["message"]


def test_the_speed_benchmark_finds_a_batch_and_a_loop_to_agree(thread):
    result = thread.json("bench", "speed", "--only", "batch", "--scenes", 1, "--threads", 2)
    assert result["batch_of_goals"]["plans"] == 32
    assert result["batch_of_goals"]["different"] == result["batch_of_scenes"]["different"] == 0
