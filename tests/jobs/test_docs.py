"""The manual's links lead somewhere, and its code comes from the examples."""

import re

import pytest

from launch import ROOT

PAGES = [ROOT / "README.md", ROOT / "tests/README.md", *sorted(ROOT.glob("models/*/README.md"))]
PAGES += sorted(ROOT.glob("docs/*.md"))
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links(page):
    prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_cpp_is_from_the_examples():
    examples = "".join(path.read_text() for path in (ROOT / "examples").glob("*.cpp"))
    blocks = re.findall(r"```cpp\n(.*?)```", "".join(page.read_text() for page in PAGES), re.DOTALL)
    assert blocks
    for line in "".join(blocks).splitlines():
        assert line.strip() in examples


@pytest.mark.parametrize("name", ["tutorial.md", "tutorial-fitting.md", "recipes.md"])
def test_each_excerpt_is_whole_and_from_the_example_last_named(name):
    text = (ROOT / "docs" / name).read_text()
    blocks = list(re.finditer(r"```(?:cpp|python)\n(.*?)```", text, re.DOTALL))
    assert blocks
    for block in blocks:
        example = re.findall(r"\]\(\.\./(examples/\w+\.\w+)\)", text[: block.start()])[-1]
        assert " ".join(block[1].split()) in " ".join((ROOT / example).read_text().split())
