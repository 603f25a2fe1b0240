from hypothesis import given, settings
from hypothesis import strategies as st

from checklist.output import PIECE_PREFIX, RunOutput
from scheddesk.runner.capture import Capture, Masker

letters = st.text("abc", max_size=6).map(str.encode)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(letters, max_size=3), st.lists(letters, max_size=8))
def test_masking_is_the_same_wherever_chunks_divide(secrets, chunks):
    masker = Masker(secrets)
    streamed = b"".join(map(masker.feed, chunks)) + masker.feed(b"", last=True)
    assert streamed == Masker(secrets).feed(b"".join(chunks), last=True)
    assert not any(secret in streamed for secret in secrets if secret)


def test_overlapping_secrets_leave_no_part_of_either():
    assert Masker([b"abcd", b"cdef"]).feed(b"<abcdef>", last=True) == b"<***>"


def test_only_what_may_start_a_secret_is_held_back():
    masker = Masker([b"hunter2"])
    assert masker.feed(b"ready hun") == b"ready "
    assert masker.feed(b"gry\n") == b"hungry\n"


def test_the_start_and_the_end_are_kept(tmp_path):
    capture = Capture(str(tmp_path / PIECE_PREFIX), 4)
    for chunk in (b"abc", b"defghijklmnopq", b"r"):
        capture.write(chunk)
    assert RunOutput(tmp_path).text() == "abcd\n[… 8 bytes left out …]\nmnopqr"


def test_a_letter_divided_between_pieces_is_whole(tmp_path):
    Capture(str(tmp_path / PIECE_PREFIX), 4).write("abcéé".encode())
    assert RunOutput(tmp_path).text() == "abcéé"


def test_output_that_cannot_be_stored_leaves_a_gap(tmp_path):
    capture = Capture(str(tmp_path / PIECE_PREFIX), 4)
    (tmp_path / "output.4").mkdir()
    capture.write(b"abcdefghij")
    (tmp_path / "output.4").rmdir()
    assert capture.incomplete
    assert RunOutput(tmp_path).text() == "abcd\n[… 4 bytes left out …]\nij"
