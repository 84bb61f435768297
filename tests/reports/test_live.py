"""While a row is searched, a terminal shows its smallest flip and what it waits for."""

import io

import pytest

from mice_allennlp.concurrency.watch import Step
from mice_allennlp.messages.steps import waiting_for
from mice_allennlp.reports.live import LiveRows
from mice_allennlp.text.edits import Edit
from tests import toys

TEXT = "It was a long evening, and the film was great."


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def terminal(monkeypatch):
    """Call it within the test, since pytest sets `sys.stderr` anew just before."""
    monkeypatch.setattr("tqdm.std._screen_shape_wrapper", lambda: lambda _: (70, 20))
    return lambda: monkeypatch.setattr("sys.stderr", screen := Terminal()) or screen


def step(edited, flips=True):
    return Step(Edit.between(TEXT, edited), "negative", 0.9, flips)


def lines(live):
    return [str(line).strip() for line in live._lines]


def test_the_oldest_rows_smallest_flip_is_shown_until_it_is_done(terminal):
    terminal()
    with LiveRows().shown() as live:
        live.add(0, "a", step(TEXT.replace("It", "So"), flips=False))
        assert lines(live) == ["", ""]
        live.add(1, "b", step(TEXT.replace("long", "dull")))
        for edited in ("Bad.", TEXT.replace("great", "dull"), "Worse."):
            live.add(0, "a", step(edited))
        with waiting_for("the editor to write"):
            assert lines(live) == [
                "[a] so far negative 0.90: …ening, and the film was [-great-]{+dull+}.",
                "Waiting for the editor to write",
            ]
        live.finish(0)
        assert lines(live)[0].startswith("[b] so far") and lines(live)[1] == ""


def test_users_text_stays_text_on_one_line(terminal):
    screen = terminal()
    with LiveRows().shown() as live:
        live.add(0, "\x1b[2J{n}", step("\x07\n" + "很" * 200 + TEXT))
        shown = lines(live)[0]
    assert shown.startswith("[\\x1b[2J{n}] so far") and "\\x07" in shown and "\n" not in shown
    assert len(shown) + shown.count("很") <= 70 and "\x1b[2J" not in screen.getvalue()


def test_a_command_shows_it_only_at_a_terminal(mice, terminal, tmp_path):
    data = toys.write_rows(tmp_path / "rows.jsonl", [{"id": "one", "text": "the film was great."}])
    done = mice(data, "-s", "piped")
    assert done.status == 0 and "so far" not in done.out + done.err
    screen = terminal()
    assert mice(data, "-s", "watched").status == 0
    assert "[one] so far NEGATIVE" in screen.getvalue()
