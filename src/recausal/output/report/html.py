"""The Jinja environment of all reports, with its filters for numbers, inline code and embedded images."""

import math
import re
from base64 import b64encode

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from recausal.runtime.formatting import format_number


def _encode_data_uri(content: bytes, media_subtype: str = "png") -> str:
    return f"data:image/{media_subtype};base64,{b64encode(content).decode()}"


def _format_table_value(value: object) -> str:
    """Return a table entry as text, which is empty for a missing value."""
    if not isinstance(value, float):
        return "" if value is None else str(value)
    if math.isnan(value):
        return ""
    return "∞" if value == math.inf else format_number(value)


def _is_numeric_text(value: object) -> bool:
    """Return whether `value` is like "0.87 ± 1.20 [0.81 ± 1.20]" or "3 to 7", and so must not be wrapped."""
    return bool(re.fullmatch(r"(?:[-\d.,±%/\[\]() ]|to|of|failed)+", str(value)))


def _format_inline_code(text: str) -> Markup:
    """Return `text` as escaped HTML, with each option or method name in backticks as a code element."""
    return Markup(re.sub(r"`([\w-]+)`", r"<code>\1</code>", str(escape(text))))


def render_template(template_name: str, **context: object) -> str:
    """Return the rendered template. Values are escaped, and an undefined variable or attribute raises an error."""
    loader = PackageLoader("recausal.output.report", ".")
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    environment.filters |= {
        "data_uri": _encode_data_uri,
        "table_value": _format_table_value,
        "code": _format_inline_code,
        "number": format_number,
    }
    environment.tests["numeric_text"] = _is_numeric_text
    return environment.get_template(template_name).render(context)
