"""Which files of a folder are uploaded."""

import os
import random
import subprocess

import pytest

from dispatcher.api.trees import Limits
from dispatcher.api.trees.entries import LARGEST
from kfleet.client.errors import KfleetError
from kfleet.client.files.snapshot import Snapshot
from kfleet.client.files.walk import CREDENTIAL, GIT, OUTSIDE, SPECIAL, select_files
from tests.unit.client.files.conftest import fill

KEY = "-----BEGIN " + "PRIVATE KEY-----\nAAAA\n-----END PRIVATE KEY-----\n"
PATTERNS = [
    "*",
    "*/",
    "/*",
    "**",
    "**/",
    "a",
    "a/",
    "/a",
    "/a/",
    "a/*",
    "a/*/",
    "a/**",
    "a/**/",
    "**/a",
    "**/a/b",
    "a/**/c.py",
    "a/b",
    "b/c.py",
    "*.py",
    "/*.py",
    "*.log",
    "?.py",
    "[ab]",
    "[!a]",
    "[a-c].py",
    "*/b",
    "*/*/c.py",
    "**/*.log",
    "a*",
    "\\#x",
    "\\!x",
    "#x",
    "c.py/",
    "a**",
    "**.py",
    "[",
    "x\\",
    "y",
]
NAMES = ("a", "b", "ab", "c.py", "d.log", "#x", "!x", "x y")


def snapshot_of(folder):
    return Snapshot(select_files(folder, LARGEST), lambda _: None)


def chosen(folder):
    return {entry.path for entry in snapshot_of(folder).tree.entries if entry.type != "d"}


def git(folder, *arguments):
    isolated = {"PATH": os.environ["PATH"], "HOME": str(folder), "GIT_CONFIG_NOSYSTEM": "1"}
    return subprocess.check_output(["git", *arguments], cwd=folder, env=isolated, text=True)


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(n, marks=pytest.mark.full) for n in range(1, 9))]
)
def test_gitignore_means_what_it_means_to_git(folder, seed):
    chance = random.Random(seed)
    git(folder, "init", "--quiet")
    folders = ["", "a/", "a/b/", "b/", "b/a/", "b/a/b/"]
    paths = {base + name for base in folders for name in NAMES}
    fill(folder, {path: "x" for path in paths if f"{path}/" not in folders})
    for _ in range(40):
        rules = {
            file: "".join(
                f"{chance.choice(['', '', '!'])}{pattern}\n"
                for pattern in chance.sample(PATTERNS, chance.randrange(most))
            )
            for file, most in ((".gitignore", 5), ("b/.gitignore", 3), (".git/info/exclude", 2))
        }
        fill(folder, rules)
        expected = git(folder, "ls-files", "-z", "--others", "--exclude-standard").split("\0")[:-1]
        assert {file.path for file in select_files(folder, LARGEST).files} == set(expected), rules


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_kfleetignore_overrules_gitignore_however_it_was_saved(folder, encoding):
    fill(folder, {"data/a": "", "big/b": "", "sub/c.bin": "", "sub/.gitignore": "*.bin"})
    fill(folder, {".gitignore": "data/\n"})
    fill(folder, {".kfleetignore": "big/ \r\n!data/\r\n!*.bin\r\n.*ignore\r\n".encode(encoding)})
    assert chosen(folder) == {"data/a", "sub/c.bin"}


def test_a_subfolder_inherits_its_repositorys_rules_unless_they_ignore_it(folder):
    fill(folder, {".git/HEAD": "", ".gitignore": "*.log\nbuild/\n"})
    fill(folder, {f"{sub}/{name}": "" for sub in ("src", "build") for name in ("a.py", "b.log")})
    assert chosen(folder / "src") == {"a.py"}
    assert chosen(folder / "build") == {"a.py", "b.log"}


def test_credentials_are_left_out_unless_they_are_asked_for_by_name(folder):
    secrets = {
        ".env": "A=1",
        "web/.env.production": "A=1",
        "deploy/id_ed25519": "x",
        "tls/server.pem": KEY.replace("\n", "\r\n"),
        "account.json": '{"type": "service_account", "private_key": "-----BEGIN"}',
        "admin.yaml": "kind: Config\nusers:\n- user:\n    token: " + "t" * 30,
        "keys": "[default]\naws_secret_access_key = " + "k" * 40,
    }
    harmless = {
        ".env.example": "A=",
        "deploy/id_ed25519.pub": "x",
        "tls/ca.pem": "-----BEGIN CERTIFICATE-----\n",
        "test_keys.py": f'KEY = """\n{KEY}"""',
        "tokenizer.json": '{"private_key": 5, "refresh_token": 6}',
    }
    fill(folder, secrets | harmless | {".ssh/known_hosts": "x", ".git/HEAD": "x"})
    expected = dict.fromkeys([*secrets, ".ssh"], CREDENTIAL) | {".git": GIT}
    assert snapshot_of(folder).left_out == expected
    assert chosen(folder) == set(harmless)
    fill(folder, {".kfleetignore": "!.env\n!tls/server.pem\n!*.json\n", ".gitignore": "!keys"})
    assert chosen(folder) & set(secrets) == {".env", "tls/server.pem"}


def test_links_are_kept_only_if_they_stay_inside_and_a_pipe_is_never_opened(folder):
    fill(folder, {"sub/file": "x", "../secret": "x"})
    links = {
        "plain": "sub/file",
        "sub/up": "..",
        "dangling": "not-yet",
        "absolute": str(folder / "sub/file"),
        "loop": "loop",
        "out": "../secret",
        "through": "sub/up/../secret",
        "chained": "out",
    }
    for path, target in links.items():
        (folder / path).symlink_to(target)
    os.mkfifo(folder / "pipe")
    snapshot = snapshot_of(folder)
    assert {entry.path: entry.target for entry in snapshot.tree.entries if entry.target} == {
        "plain": "sub/file",
        "sub/up": "..",
        "dangling": "not-yet",
        "absolute": "sub/file",
        "loop": "loop",
    }
    outside = dict.fromkeys(["out", "through", "chained"], OUTSIDE)
    assert snapshot.left_out == outside | {"pipe": SPECIAL}


def test_a_folder_past_a_limit_is_refused_with_its_largest_parts(folder):
    fill(folder, {"data/a": "x" * 2048, "data/b": "", "train.py": "x"})
    with pytest.raises(KfleetError, match=r"more than 1 KiB.*largest so far: data \(2 KiB\)"):
        select_files(folder, Limits(10, 1024))
    with pytest.raises(KfleetError, match=r"more than 2 files.*data \(2 files\)"):
        select_files(folder, Limits(2, 1 << 20))


def test_cached_hashes_save_reading_but_never_hide_an_edit(folder, monkeypatch, tmp_path):
    monkeypatch.setattr("kfleet.client.files.snapshot._CLOCK_TICK", -1)
    fill(folder, {"small": "one", "large": "1" * (1 << 20)})
    first = snapshot_of(folder).id
    with monkeypatch.context() as patch:
        patch.delattr(Snapshot, "_read")
        assert snapshot_of(folder).id == first

    before = (folder / "small").stat()
    while (folder / "small").stat().st_ctime_ns == before.st_ctime_ns:
        fill(folder, {"small": "two"})
        os.utime(folder / "small", ns=(before.st_atime_ns, before.st_mtime_ns))
    second = snapshot_of(folder).id
    assert second != first
    (cache,) = (tmp_path / "cache/kfleet/uploads").iterdir()
    cache.write_bytes(cache.read_bytes().replace(b"a", b"b"))
    assert snapshot_of(folder).id == second
