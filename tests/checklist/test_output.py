import os

import pytest

from checklist.output import RunOutput


def test_a_run_with_no_folder_has_nothing(tmp_path):
    output = RunOutput(tmp_path / "none")
    assert (output.text(), output.last_line(), output.files(), output.progress()) == ("", "", [], None)


def test_files_are_found_by_name_and_links_are_not(tmp_path):
    output = RunOutput(tmp_path)
    (output.files_folder / "sub").mkdir(parents=True)
    (output.files_folder / "sub/a.csv").write_text("12")
    (tmp_path / "private").write_text("x")
    (output.files_folder / "link").symlink_to(tmp_path / "private")
    (output.files_folder / "up").symlink_to(tmp_path)
    os.mkfifo(output.files_folder / "pipe")
    assert [(file.name, file.size) for file in output.files()] == [("sub/a.csv", 2)]
    assert output.file("sub/a.csv").path.read_text() == "12"
    for name in ("link", "up/private", "../private", str(tmp_path / "private"), "sub", "\0"):
        assert output.file(name) is None


def test_a_files_folder_that_is_a_link_is_empty(tmp_path):
    (tmp_path / "private").write_text("x")
    (tmp_path / "files").symlink_to(tmp_path)
    assert RunOutput(tmp_path).files() == []


@pytest.mark.parametrize(
    ("line", "progress"),
    [
        ("::progress 40 Loading north\n", (40, "Loading north")),
        ("::progress 12.5%\r\n", (12.5, "")),
        ("::progress 3rd file\n", (None, "3rd file")),
        ("::progress 400\n", (100, "")),
    ],
)
def test_a_printed_line_is_progress_and_not_output(tmp_path, line, progress):
    (tmp_path / "output.0").write_bytes(f"::progress 1\n\x1b[32mgreen\x1b[0m\n{line}".encode())
    output = RunOutput(tmp_path)
    assert (output.progress(), output.text(), output.last_line()) == (progress, "green\n", "green")


def test_progress_can_be_set_before_there_is_a_folder(tmp_path):
    output = RunOutput(tmp_path / "new")
    output.set_progress(float("nan"), "two\nlines")
    assert output.progress() == (None, "two\nlines")
