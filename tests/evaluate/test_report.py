import re

import numpy as np

import hagglegym
from hagglegym.envs.core.policy import BatchPolicy
from hagglegym.evaluate.report.tables import span


def test_the_page_is_whole_in_itself_and_keeps_names_as_text(tmp_path):
    odd = BatchPolicy("<script>é", lambda view: np.zeros(len(view.luck), int))
    evaluation = hagglegym.evaluate_policies("market", [odd, "sniper"], deals=4, report=tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "&lt;script&gt;é" in page and not re.search("<script|https?:|src=|href=", page)
    assert f"{span(evaluation.results[1].ci)}<" in page and page.count("<svg>") == 3
    assert all(
        word in page for word in ("seat 7", "courier", "price", "jobs_won", "cheapest_robot_wins", "total_welfare")
    )


def test_a_report_overwrites_nothing_and_fails_before_the_work(tmp_path, cli):
    (tmp_path / "r.html").write_text("mine")
    for path, message in (tmp_path / "r.html", "already exists"), (tmp_path / "r.html/r.html", "not a folder"):
        code, _, error = cli("evaluate", "market", "sniper", "--deals", 10**7, "--report", path)
        assert code == 2 and message in error
    assert (tmp_path / "r.html").read_text() == "mine"
