"""The format in which folders are stored and sent. The command and the archive share it.

Content lies in *blocks* of at most 4 MiB, each named by its SHA-256. A large file is a row of
blocks. Small files share a block, called a *bundle*. A *tree* lists the files, folders and links,
and is stored in blocks too; the name of its root block is its ID. Where bundles and listings end
depends on the paths, so one changed file changes few blocks, and no index is needed to find out
what the other side lacks.

`entries.py` says what a tree may hold, `listing.py` encodes it, and `blocks.py` the content.
"""

from dispatcher.api.trees.entries import (
    BLOCK_SIZE,
    FILE,
    FOLDER,
    LINK,
    Entry,
    Limits,
    Tree,
    TreeError,
    check_path,
    link_stays_inside,
)

__all__ = [
    "BLOCK_SIZE",
    "FILE",
    "FOLDER",
    "LINK",
    "Entry",
    "Limits",
    "Tree",
    "TreeError",
    "check_path",
    "link_stays_inside",
]
