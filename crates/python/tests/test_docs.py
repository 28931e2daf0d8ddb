"""The examples of docs/python.md and of the docstrings."""

import doctest
import re

import pytest

import windrow
from support import REPOSITORY

pytestmark = pytest.mark.filterwarnings("ignore::windrow.WindrowWarning")

OPTIONS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def test_manual_shows_the_actual_output() -> None:
    page = (REPOSITORY / "docs/python.md").read_text(encoding="utf-8")
    assert "```python\n" not in page, "write examples as pycon blocks, which are run"
    examples = "\n".join(re.findall(r"```pycon\n(.*?)```", page, re.DOTALL))
    test = doctest.DocTestParser().get_doctest(examples, {}, "python.md", None, 0)
    results = doctest.DocTestRunner(optionflags=OPTIONS).run(test)
    assert results.failed == 0 and results.attempted > 20


def test_package_docstring_shows_the_actual_output() -> None:
    results = doctest.testmod(windrow, optionflags=OPTIONS)
    assert results.failed == 0 and results.attempted > 0
