"""What `kfleet cp` runs in a container, and what it accepts from one."""

import io
import tarfile
from pathlib import PurePosixPath

import pytest

from dispatcher.api.reports.pod_access import file_command
from kfleet.client.errors import KfleetError
from kfleet.client.pod_access.files import Unpacker
from kfleet.client.pod_access.ports import PortPair, parse_ports


def archive_of(*members):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, kind, content in members:
            member = tarfile.TarInfo(name)
            member.type = kind
            if kind == tarfile.REGTYPE:
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))
            else:
                member.linkname = content
                archive.addfile(member)
    return buffer.getvalue()


def unpack(data, target):
    warnings = []
    with tarfile.open(fileobj=io.BytesIO(data), mode="r|") as archive:
        Unpacker(PurePosixPath("out"), target, warnings.append).unpack(archive)
    return warnings


@pytest.mark.parametrize(
    ("path", "folder", "name"),
    [
        ("/tmp/out/", "/tmp", "./out"),
        ("/", "/", "./."),
        ("--checkpoint-action=exec=sh", "./.", "./--checkpoint-action=exec=sh"),
        ("-a/b", "./-a", "./b"),
        ("..", "./..", "./."),
    ],
)
def test_no_path_becomes_an_option_of_tar(path, folder, name):
    assert file_command("read", path) == ["tar", "-cf", "-", "-C", folder, name]


@pytest.mark.parametrize("name", ["../x", "/x", "out/../../x", "other"])
def test_nothing_is_written_outside_the_destination(name, tmp_path):
    with pytest.raises(KfleetError, match="outside what was asked for"):
        unpack(archive_of((name, tarfile.REGTYPE, b"x")), tmp_path / "to")
    assert not list(tmp_path.iterdir())


def test_a_symbolic_link_is_skipped_and_a_hard_link_is_copied(tmp_path):
    data = archive_of(
        ("./out/up", tarfile.SYMTYPE, ".."),
        ("./out/up/a", tarfile.REGTYPE, b"a"),
        ("./out/b", tarfile.LNKTYPE, "./out/up/a"),
    )
    assert unpack(data, tmp_path / "to") == ["Warning: skipped out/up, which is a link to .."]
    assert [path.name for path in tmp_path.iterdir()] == ["to"]
    assert (tmp_path / "to/b").read_bytes() == (tmp_path / "to/up/a").read_bytes() == b"a"


def test_a_copy_that_breaks_leaves_the_old_file(tmp_path):
    (tmp_path / "to").write_text("old")
    with pytest.raises(tarfile.ReadError):
        unpack(archive_of(("out", tarfile.REGTYPE, b"n" * 4096))[:2048], tmp_path / "to")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("to", "old")]


def test_ports_are_written_as_for_kubectl():
    pairs = [PortPair(6006, 6006), PortPair(8888, 6006), PortPair(0, 6006)]
    assert list(map(parse_ports, ("6006", "8888:6006", ":6006"))) == pairs
    for text in ("", "0", "65536", "1:2:3", "http", "80:"):
        with pytest.raises(KfleetError, match="is not a port"):
            parse_ports(text)
