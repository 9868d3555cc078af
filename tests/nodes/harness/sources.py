"""The two trees from which images are built: this checkout, and the last release."""

import hashlib
import re
import shutil
import tempfile
from pathlib import Path

from tests.nodes.harness.commands import attempt, run
from tests.nodes.harness.layout import CACHE
from tests.reference import REPOSITORY

RELEASE_COMMIT = "93c88c4"


async def has_release():
    """A shallow clone or an unpacked archive lacks the commit."""
    return not (await attempt("git", "cat-file", "-e", RELEASE_COMMIT, cwd=REPOSITORY)).returncode


async def released_tree():
    tree = CACHE / f"release-{RELEASE_COMMIT}"
    if not tree.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            archive = Path(scratch, "release.tar")
            await run("git", "archive", f"--output={archive}", RELEASE_COMMIT, cwd=REPOSITORY)
            shutil.unpack_archive(archive, Path(scratch, "tree"))
            Path(scratch, "tree").rename(tree)
    return tree


def version_of(tree):
    return re.search('__version__ = "(.+)"', (tree / "dispatcher/__init__.py").read_text())[1]


def digest_of(tree):
    """A hash of the Dockerfile and of every file that it copies from the tree."""
    dockerfile = (tree / "deploy/Dockerfile").read_text()
    digest = hashlib.sha256(dockerfile.encode())
    for names in re.findall(r"^COPY (?!--from)(.+) \S+$", dockerfile, re.MULTILINE):
        for source in (tree / name for name in names.split()):
            for file in sorted([source, *source.rglob("*")]):
                if file.is_file() and "__pycache__" not in file.parts:
                    digest.update(bytes(file.relative_to(tree)) + file.read_bytes())
    return digest.hexdigest()[:12]
