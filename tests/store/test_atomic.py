import os
import signal

from mice_allennlp.files.atomic import replacing, write_json


def test_what_a_killed_writer_left_goes_with_the_next_write_in_its_folder(tmp_path):
    (tmp_path / ".mine.1.partial").write_text("a user's file")
    if (child := os.fork()) == 0:
        try:
            with replacing(tmp_path / "rows.csv") as partial:
                partial.write_text("half")
                os.kill(os.getpid(), signal.SIGKILL)
        finally:
            os._exit(1)
    os.waitpid(child, 0)
    assert (tmp_path / f".rows.csv.{child}.partial").exists()
    write_json(tmp_path / "other.json", 1)
    assert sorted(os.listdir(tmp_path)) == [".mine.1.partial", "other.json"]


def test_a_file_that_is_being_written_is_left_alone(tmp_path):
    with replacing(tmp_path / "rows.csv") as partial:
        partial.write_text("whole")
        write_json(tmp_path / "other.json", 1)
    assert (tmp_path / "rows.csv").read_text() == "whole"
    assert sorted(os.listdir(tmp_path)) == ["other.json", "rows.csv"]
