"""The parts of an HTML page that needs no network and runs no script."""

from collections.abc import Iterable, Sequence
from html import escape

from hagglegym.evaluate.output.tables import Span, Table

STYLE = """
:root { color-scheme: light dark; --ink: #3b76ef; --rule: #8884; }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 76rem; margin: 2rem auto; padding: 0 1rem; }
h1, h2, h3, p { overflow-wrap: anywhere; }
h1 { font-size: 1.25rem; font-weight: 600; } h2 { font-size: 1.15rem; margin: 2.5rem 0 0; }
h3 { font-size: 1rem; margin: 1.75rem 0 .25rem; } p { opacity: .75; margin: .25rem 0; font-size: .9rem; }
.caution { opacity: 1; font-size: 1rem; border-left: 3px solid #d97706; padding-left: .6rem; margin: .6rem 0; }
div { overflow-x: auto; margin-bottom: .5rem; } table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: .3rem .45rem; text-align: right; border-bottom: 1px solid var(--rule); }
td { white-space: nowrap; } th { vertical-align: bottom; }
.text { text-align: left; } .long { white-space: normal; overflow-wrap: anywhere; min-width: 10rem; max-width: 24rem; }
td svg { width: 8rem; height: 1.2rem; overflow: visible; vertical-align: middle; }
td svg { stroke: var(--ink); fill: var(--ink); }
figure { margin: .5rem 0; } figure svg { width: 100%; max-width: 50rem; height: auto; }
"""
LONG = 20  # characters, past which a name may break anywhere


def page(title: str, parts: Iterable[str]) -> str:
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">'
        f"<title>{escape(title)}</title><style>{STYLE}</style>{''.join(parts)}</html>\n"
    )


def element(tag: str, text: str, style: str = "") -> str:
    return f'<{tag} class="{style}">{escape(text)}</{tag}>' if style else f"<{tag}>{escape(text)}</{tag}>"


def section(t: Table) -> str:
    """The table between its title and its notes. Any bars follow the column of intervals."""

    def cells(tag: str, texts: Sequence[str]) -> list[str]:
        styles = (["text"] if t.is_text(column) else [] for column in range(len(texts)))
        return [
            element(tag, text, " ".join([*style, "long"] if len(text) > LONG and (style or tag == "th") else style))
            for text, style in zip(texts, styles, strict=True)
        ]

    head, body = cells("th", t.headers), [cells("td", row) for row in t.texts()]
    if t.bars:
        place = 1 + [type(cell) for cell in t.rows[0]].index(Span)
        head.insert(place, "<th></th>")
        for row, bar in zip(body, _interval_bars(t.bars, t.mark), strict=True):
            row.insert(place, f"<td>{bar}</td>")
    rows = "".join(f"<tr>{''.join(row)}</tr>" for row in (head, *body))
    return f"{element('h3', t.title)}<div><table>{rows}</table></div>{''.join(element('p', note) for note in t.notes)}"


def _interval_bars(estimates: Sequence[tuple[float, float, float]], mark: float | None) -> list[str]:
    """A dot and a bar for each (mean, low, high), on one scale, with a dashed line at `mark`."""
    values = [value for estimate in estimates for value in estimate] + ([] if mark is None else [mark])
    low, width = min(values), (max(values) - min(values)) or 1.0

    def at(value: float) -> str:
        return f"{2 + 96 * (value - low) / width:.1f}%"

    line = (
        ""
        if mark is None
        else f'<line x1="{at(mark)}" x2="{at(mark)}" y1="-30%" y2="130%" stroke="gray" stroke-dasharray="3"/>'
    )
    bar = '<svg>{}<line x1="{}" x2="{}" y1="50%" y2="50%" stroke-width="2"/><circle cx="{}" cy="50%" r="3"/></svg>'
    return [bar.format(line, at(start), at(end), at(mean)) for mean, start, end in estimates]
