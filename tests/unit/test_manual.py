"""Every link, anchor and path that the manual or the code names leads somewhere."""

import re
import subprocess

from tests.reference import REPOSITORY

PAGES = sorted([*REPOSITORY.glob("*.md"), *REPOSITORY.glob("[a-z]*/**/*.md")])
CODE_BLOCK = re.compile(r"^ *```.*?^ *```", re.DOTALL | re.MULTILINE)
PAGE_POINTER = re.compile(r"(?<![\w/.-])docs/[\w/-]+\.(?:md|png|svg)(?:#[\w-]+)?")
SOURCE_PATH = re.compile(
    r"(?<![\w/.:-])(?:deploy|dispatcher|kfleet|manager|tests|worker_agent)/[\w/.-]*[\w/]"
)


def anchors(page):
    """The anchors that GitHub gives to a page's headings."""
    headings = re.findall(r"^#+ (.+)", CODE_BLOCK.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def link_targets(page):
    return re.findall(r"\]\((?!https?:)([^)\s]+)\)", CODE_BLOCK.sub("", page.read_text()))


def resolves(target, folder, page=None):
    name, _, anchor = target.partition("#")
    path = folder / name if name else page
    return path.exists() and (not anchor or anchor in anchors(path))


def test_every_relative_link_and_anchor_resolves():
    broken = [
        f"{page.relative_to(REPOSITORY)}: {target}"
        for page in PAGES
        for target in link_targets(page)
        if not resolves(target, page.parent, page)
    ]
    assert broken == []


def test_every_page_that_the_repository_points_to_exists():
    found = subprocess.run(
        ["git", "grep", "-I", "docs/"], cwd=REPOSITORY, capture_output=True, text=True, check=True
    )
    pointers = set(PAGE_POINTER.findall(found.stdout))
    assert pointers
    assert [pointer for pointer in sorted(pointers) if not resolves(pointer, REPOSITORY)] == []


def test_every_source_path_in_the_manual_exists():
    missing = [
        f"{page.relative_to(REPOSITORY)}: {path}"
        for page in PAGES
        for path in SOURCE_PATH.findall(page.read_text())
        if not (REPOSITORY / path).exists()
    ]
    assert missing == []


def test_the_readme_links_to_every_page():
    readme = REPOSITORY / "README.md"
    linked = {REPOSITORY / target.partition("#")[0] for target in link_targets(readme)}
    assert set((REPOSITORY / "docs").rglob("*.md")) - linked == set()
