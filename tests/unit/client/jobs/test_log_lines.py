"""A container's output, from the answers of a kubelet that breaks off, rotates and fails."""

import random

import pytest

from dispatcher.api.formats.log_lines import LogLines
from dispatcher.api.formats.times import format_time
from kfleet.client.jobs.logs.pod_log import MergedOutput

START = 1_900_000_000


def stamp(second, nanos=0):
    return f"{format_time(START + second)[:-1]}.{nanos:09}Z".encode()


class Screen:
    def __init__(self):
        self.shown = b""
        self.lines = LogLines(self.write, lambda gap: self.write(f"<{gap}>\n".encode()))

    def write(self, data):
        self.shown += data

    def stream(self, *chunks, now=START, **options):
        self.lines.begin_stream(now, **options)
        for chunk in chunks:
            self.lines.feed(chunk)
        return self.lines.end_stream()


@pytest.mark.parametrize("seed", range(300))
def test_a_log_whose_stream_keeps_breaking_shows_each_byte_once(seed):
    draw = random.Random(seed)
    stamps = sorted(stamp(draw.randint(0, 2), draw.randint(0, 2)) for _ in range(12))
    texts = [draw.choice([b"line %d\n", b"%d%%\r50%%\r99%%\r\n"]) % n for n in range(12)]
    screen = Screen()
    for is_last in (False, False, False, False, True):
        # A kubelet goes by whole seconds.
        since = screen.lines.begin_stream(START).encode()[:19]
        log = b"".join(
            b"%s %s" % pair for pair in zip(stamps, texts, strict=True) if pair[0] >= since
        )
        log = log if is_last else log[: draw.randint(0, len(log))]
        while log:
            size = draw.randint(1, 80)
            screen.lines.feed(log[:size])
            log = log[size:]
            if draw.random() < 0.3:
                screen.lines.pause()
    assert screen.shown == b"".join(texts)


def test_lines_that_are_slightly_out_of_order_are_not_repeated():
    log = b"".join(b"%s %d\n" % (stamp(0, nanos), nanos) for nanos in (1, 5, 3))
    screen = Screen()
    screen.stream(log)
    screen.stream(log + stamp(1) + b" next\n")
    assert screen.shown == b"1\n5\n3\nnext\n"


def test_a_progress_bar_shows_at_once_and_any_unfinished_line_after_a_pause():
    screen = Screen()
    screen.lines.feed(stamp(0) + b" 10%\r")
    assert screen.shown == b"10%\r"
    screen.lines.feed(b"20%")
    screen.lines.pause()
    assert screen.shown == b"10%\r20%"


def test_a_line_with_no_end_is_passed_on_in_pieces():
    screen = Screen()
    screen.lines.feed(stamp(0) + b" " + b"x" * 100_000)
    assert screen.shown == b"x" * 100_000


@pytest.mark.parametrize(
    "error",
    [
        b"unable to retrieve container logs for containerd://3f9a",
        b'failed to try resolving symlinks in path "/var/log/pods/x/0.log": no such file',
        b"failed to create fsnotify watcher: too many open files",
        b"rpc error: code = NotFound desc = an error occurred when try to find container",
    ],
)
@pytest.mark.parametrize(
    ("before", "after"), [(b"", b""), (b"done\n", b""), (b"done\n", b"\n"), (b"10%\r", b"")]
)
def test_a_kubelets_error_is_not_the_jobs_output(before, error, after):
    screen = Screen()
    assert screen.stream(before and stamp(0) + b" " + before, error + after) == error.decode()
    assert screen.shown == before


def test_an_error_in_unknown_words_is_known_by_its_lack_of_a_timestamp():
    screen = Screen()
    screen.lines.feed(stamp(0) + b" done\nthe disk is on fire")
    screen.lines.pause()
    assert (screen.lines.end_stream(), screen.shown) == ("the disk is on fire", b"done\n")


def test_a_job_may_print_the_words_of_such_an_error():
    screen, text = Screen(), b"rpc error: code = Unknown desc = mine"
    assert not screen.stream(b"%s %s\n%s %s" % (stamp(0), text, stamp(1), text))
    assert screen.shown == text + b"\n" + text


def test_a_rotation_between_two_streams_is_named_with_its_times():
    screen = Screen()
    screen.stream(stamp(0) + b" one\n" + stamp(1) + b" 5%\r")
    screen.stream(stamp(40) + b" nine\n")
    gap = f"<Lines from {format_time(START + 1)} to {format_time(START + 40)}>\n".encode()
    assert screen.shown == b"one\n5%\r\n" + gap + b"nine\n"


@pytest.mark.parametrize(("keeps_up", "gaps"), [(True, 0), (False, 1)])
def test_files_that_a_kubelet_skips_for_a_slow_reader_are_named(keeps_up, gaps):
    screen = Screen()
    screen.lines.begin_stream(START)
    screen.lines.feed((stamp(1) + b" " + b"x" * 1000 + b"\n") * 2000)
    if keeps_up:
        screen.lines.pause()
    screen.lines.feed(stamp(60) + b" later\n" + stamp(120) + b" later still\n")
    assert screen.shown.count(b"<Lines from") == gaps


def test_a_log_that_begins_long_after_its_container_may_have_been_rotated():
    late, prompt, live = Screen(), Screen(), Screen()
    late.stream(stamp(600) + b" first\n", started=START)
    prompt.stream(stamp(2) + b" first\n", started=START)
    live.lines.begin_stream(START, started=START)
    live.lines.pause()
    live.lines.feed(stamp(600) + b" first\n")
    assert late.shown.startswith(b"<Lines from before")
    assert prompt.shown == live.shown == b"first\n"


def test_pods_never_share_a_line_and_a_redrawn_line_keeps_its_prefix():
    screen = Screen()
    output = MergedOutput(screen.write)
    for pod, data in (
        ("a", b"one\n\n1%\r"),
        ("a", b"2"),
        ("a", b"%\r"),
        ("b", b"two\r\n"),
        ("a", b"3%\n"),
    ):
        output.write(pod, f"[{pod}] ".encode(), data)
    assert screen.shown == b"[a] one\n[a] \n[a] 1%\r[a] 2%\r\n[b] two\r\n[a] 3%\n"
