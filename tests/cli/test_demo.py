"""`thread demo`"""


def test_it_threads_the_arm_and_writes_a_replay(thread, tmp_path):
    result = thread.json("demo", "--threads", 1)
    assert result["success"] and not result["collision"]
    assert "1 thread" in result["backend"] and "demo.html" in result["message"]
    thread("view", "demo.h5", "-o", "again.html")
    assert (tmp_path / "demo.html").read_bytes() == (tmp_path / "again.html").read_bytes()


def test_it_keeps_a_users_own_files(thread, tmp_path):
    for name in ("mine.html", "other.h5"):
        (tmp_path / name).write_text("mine")
        page = name.replace(".h5", ".html")
        assert name in thread("demo", "-o", page, code=2).stderr
        assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
        (tmp_path / name).unlink()
    assert ".html" in thread("demo", "-o", "demo.png", code=2).stderr
