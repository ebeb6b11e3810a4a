"""Every code block in the manual is an excerpt of an example, and some test runs each example."""

import re

import pytest

from lab import ROOT
from lab.process import capture

BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.M | re.S)
GAP = re.compile(r"^ *(?:// |# )?(?:\.\.\.|…) *$", re.M)
MAKE = re.compile(r"make ([\w-]+) *(?:#.*)?")


def texts(*patterns):
    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard", *patterns]
    names = capture(listing, cwd=ROOT).splitlines()
    return {n: (ROOT / n).read_text(errors="replace") for n in names if (ROOT / n).is_file()}


def lines_of(text):
    """Without indentation or empty lines, and with a line break at both ends."""
    return "\n" + "".join(f"{line.strip()}\n" for line in text.splitlines() if line.strip())


def is_excerpt(snippet, program):
    for piece in GAP.split(snippet):
        _, found, rest = program.partition(lines_of(piece))
        if not found:
            return False
        program = "\n" + rest
    return True


def only_names_targets(snippet):
    makefiles = (ROOT / "Makefile").read_text() + (ROOT / "dist.mk").read_text()
    calls = [MAKE.fullmatch(line) for line in lines_of(snippet).strip().splitlines()]
    return all(call and f"\n{call[1]}:" in makefiles for call in calls)


EXAMPLES = {name: lines_of(text) for name, text in texts("examples").items()}
PAGES = texts("README.md", "CONTRIBUTING.md", "docs/*.md")


@pytest.mark.parametrize("page", PAGES)
def test_each_snippet_is_an_excerpt_of_an_example(page):
    """A line of three dots skips ahead. A block marked `text` is output, not code."""
    strays = [
        snippet
        for language, snippet in BLOCK.findall(PAGES[page])
        if language != "text"
        and not only_names_targets(snippet)
        and not any(is_excerpt(snippet, program) for program in EXAMPLES.values())
    ]

    assert not strays, "no file in examples/ has these lines:\n\n" + "\n".join(strays)


def test_a_test_or_the_demo_names_each_example():
    callers = "".join(texts("tests", "*/src/test/*", "*/tests/*", "Makefile", "*.sh").values())
    projects = {"dynamic-tasks", "laravel-app", "maven-project", "spring-boot", "go"}

    def handle(name):
        _, first, *rest = name.split("/")
        return first if first in projects or not rest else rest[-1].partition(".")[0]

    assert [name for name in EXAMPLES if handle(name) not in callers] == []


def test_a_changed_or_reordered_snippet_is_no_excerpt():
    program = lines_of("  first();\n\n  second();\n  third();")

    assert is_excerpt("first();\n// ...\nthird();", program)
    assert not is_excerpt("first();\nthird();", program)
    assert not is_excerpt("third();\n...\nfirst();", program)
    assert not is_excerpt("first(1);", program)
