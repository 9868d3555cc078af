"""A tree that can be read is safe to write into a folder, whoever made it."""

import json
import os
import random
from pathlib import Path

import pytest

from dispatcher.api.trees import BLOCK_SIZE, Entry, Limits, Tree, TreeError, link_stays_inside
from dispatcher.api.trees.blocks import block_id
from dispatcher.api.trees.listing import TreeReader, encode_tree, read_root

HASH = block_id(b"x")
FOLDER = ["a", "d", 0o755, 0, [], "", 0, ""]


def row(path="f", kind="f", mode=0o644, size=1, hashes=(HASH,), bundle="", offset=0, target=""):
    return [path, kind, mode, size, list(hashes), bundle, offset, target]


def link(path, target):
    return row(path, "l", size=0, hashes=(), target=target)


def read(*rows, limits=(10, 1 << 30)):
    reader = TreeReader(Limits(*limits))
    reader.add(json.dumps(rows).encode())
    return reader.finish()


@pytest.mark.parametrize(
    "rows",
    [
        *([FOLDER, row(path)] for path in ("", ".", "..", "/x", "../x", "a/../../x", "a//x", "a/")),
        *([row(path)] for path in ("x\0y", "\ud800", "\udcc3\udca9", "n" * 256, "é" * 128, "b/x")),
        *([FOLDER, link("a/l", to)] for to in ("", "/etc", "../..", "../b/..", "x\0", "./../../x")),
        [link("l", "a"), FOLDER, row("l/x")],
        [row("f"), row("f/x")],
        [row(), row()],
        [FOLDER, link("a", ".")],
        *([row(kind=kind, size=0, hashes=())] for kind in "cbps"),
        *([row(mode=mode)] for mode in (0o4755, -1, True, "644")),
        *([row(size=size)] for size in (-1, 0, BLOCK_SIZE + 1, 1.0, 10**30)),
        [row(hashes=["../x"])],
        [row(bundle="../x")],
        [row(bundle=HASH, offset=BLOCK_SIZE)],
        [row(bundle=HASH, offset=-1)],
        [row()[:-1]],
        [{"path": "f"}],
    ],
    ids=lambda rows: ascii(rows[-1])[:60],
)
def test_an_unsafe_or_malformed_tree_is_refused(rows):
    with pytest.raises(TreeError):
        read(*rows)


def test_one_block_repeated_counts_at_its_full_size():
    bomb = row(size=300 * BLOCK_SIZE, hashes=[HASH] * 300)
    with pytest.raises(TreeError, match="more than 1 GiB"):
        read(bomb)
    with pytest.raises(TreeError, match="more than 1 GiB"):
        read(row(size=1, hashes=[HASH] * 300))
    with pytest.raises(TreeError, match="more than 10 files"):
        read(*(row(str(number)) for number in range(11)))


@pytest.mark.parametrize(
    ("root", "cause"),
    [
        (b'{"version":2,"listings":[]}', "version 2: upgrade"),
        (b'{"version":1,"listings":["../x"]}', "not the root"),
        (b"[" * 100_000, "not a part of a tree"),
        (b"\xff", "not a part of a tree"),
    ],
    ids=range(4),
)
def test_a_root_that_cannot_be_read_says_why(root, cause):
    with pytest.raises(TreeError, match=cause):
        read_root(root)


def test_the_stored_form_of_version_1_stays_as_it_is():
    entries = [Entry("a", "d", 0o755), Entry("a/f", "f", 0o644, 1, (HASH,), HASH)]
    name, blocks = encode_tree(Tree(entries))
    listing = f'[["a","d",493,0,[],"",0,""],["a/f","f",420,1,["{HASH}"],"{HASH}",0,""]]'.encode()
    assert blocks == {
        block_id(listing): listing,
        name: f'{{"version":1,"listings":["{block_id(listing)}"]}}'.encode(),
    }


def test_the_longest_names_and_largest_files_still_fit_in_blocks():
    entries = [Entry(f"{number:05}" + "\udcff" * 250, "f", 0o644) for number in range(4000)]
    entries.append(Entry("large", "f", 0o644, 200 << 30, (HASH,) * 51_200))
    name, blocks = encode_tree(tree := Tree(entries))
    assert max(map(len, blocks.values())) <= BLOCK_SIZE
    reader = TreeReader()
    for listing in read_root(blocks[name]):
        reader.add(blocks[listing])
    assert reader.finish().entries == tree.entries


@pytest.mark.parametrize("seed", range(20))
def test_no_chain_of_accepted_links_leads_out(tmp_path, seed):
    chance, root = random.Random(seed), tmp_path / "root"
    (root / "a/b").mkdir(parents=True)
    paths = [base + name for base in ("", "a/", "a/b/") for name in "xy"]
    for path in paths:
        target = "/"
        while not link_stays_inside(path, target):
            parts = chance.choices(["..", "..", ".", "a", "b", "x", "y"], k=chance.randint(1, 4))
            target = "/".join(parts)
        (root / path).symlink_to(target)
    assert all(Path(os.path.realpath(root / path)).is_relative_to(root) for path in paths)
