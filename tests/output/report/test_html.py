"""The Jinja environment of the reports."""

import pytest
from jinja2 import DictLoader, UndefinedError

from recausal.methods.estimator import Capabilities
from recausal.output.report import html


def test_misspelt_attribute_in_a_condition_raises_an_error(monkeypatch):
    templates = {"page.html": "{% if capabilities.callibrated %}text{% endif %}"}
    monkeypatch.setattr(html, "PackageLoader", lambda *_: DictLoader(templates))

    with pytest.raises(UndefinedError, match="callibrated"):
        html.render_template("page.html", capabilities=Capabilities())
