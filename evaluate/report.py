"""An evaluation as one HTML page that needs no network and runs no script."""

from collections.abc import Iterable, Sequence
from html import escape

from hagglegym.evaluate.evaluation import Evaluation, breakdown, heading, summary
from hagglegym.evaluate.output.text import figure, span

STYLE = """
:root { color-scheme: light dark; --ink: #2563eb; --rule: #8884; }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 62rem; margin: 2rem auto; padding: 0 1rem; }
h1 { font-size: 1.4rem; } h2 { font-size: 1.1rem; margin: 2rem 0 0; } p { opacity: .75; margin: .25rem 0 .5rem; }
div { overflow-x: auto; } table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums; }
th, td { padding: .3rem .6rem; text-align: right; border-bottom: 1px solid var(--rule); white-space: nowrap; }
th:first-child, td:first-child { text-align: left; }
svg { width: 14rem; height: 1.2rem; overflow: visible; vertical-align: middle; stroke: var(--ink); fill: var(--ink); }
"""


class _Markup(str):
    """Text that is already HTML. All other text is escaped."""


def as_html(e: Evaluation) -> str:
    headers, rows, notes = summary(e)
    bars = _interval_bars([(result.mean, *result.ci) for result in e.results], e.optimum)
    parts = [
        _section(
            "Results",
            " ".join(f"{note}." for note in notes),
            [*headers, ""],
            ([*row, bar] for row, bar in zip(rows, bars, strict=True)),
        )
    ]
    if e.differences:
        bars = _interval_bars([(gap.mean, *gap.ci) for gap in e.differences], 0.0)
        gaps = (
            [d.policy, figure(d.mean, "+"), span(d.ci, "+"), bar] for d, bar in zip(e.differences, bars, strict=True)
        )
        note = "Paired by deal. An interval that stays clear of the dashed line at 0 is a real difference."
        parts.append(
            _section(f"Less {e.differences[0].reference}", note, ["policy", e.metric, "95% interval", ""], gaps)
        )
    seats = ([r.policy, *(figure(score - r.mean, "+") for score in r.by_seat)] for r in e.results)
    seat_names = [f"seat {seat}" for seat in range(len(e.results[0].by_seat))]
    parts += [
        _section("Seat effects", "The mean in each seat, less the mean over all.", ["policy", *seat_names], seats),
        _section(
            "Opponents", f"Their mean {e.metric} at each policy's tables.", *breakdown("opponent", e, "opponents")
        ),
        _section("Statistics", "Means over each policy's games.", *breakdown("", e, "statistics")),
    ]
    settings = ", ".join(f"{name}={value}" for name, value in e.config.items())
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">'
        f"<title>{escape(heading(e))}</title><style>{STYLE}</style><h1>{escape(heading(e))}</h1>{''.join(parts)}"
        f"<h2>Settings</h2><p>{escape(settings)}</p><p>hagglegym {escape(e.hagglegym_version)}</p></html>\n"
    )


def _section(title: str, note: str, headers: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def line(tag: str, cells: Sequence[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{c if isinstance(c, _Markup) else escape(c)}</{tag}>" for c in cells) + "</tr>"

    body = line("th", headers) + "".join(line("td", row) for row in rows)
    return f"<h2>{escape(title)}</h2><p>{escape(note)}</p><div><table>{body}</table></div>"


def _interval_bars(estimates: list[tuple[float, float, float]], mark: float | None) -> list[_Markup]:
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
    return [_Markup(bar.format(line, at(start), at(end), at(mean))) for mean, start, end in estimates]
