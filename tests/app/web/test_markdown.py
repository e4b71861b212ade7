import pytest

from skimcoat.app.web.markdown import render_markdown


def test_guidelines_are_rendered_on_the_label_page(server):
    project = server.project("tags", guidelines="# Tags\nNOUN: *names* too\nVERB: the rest")
    page = project.client.get(f"{project.page}/label").text
    assert '<h3 dir="auto">Tags</h3>' in page
    assert "NOUN: <em>names</em> too<br />" in page


@pytest.mark.parametrize(
    ("text", "absent"),
    [
        ("<script>alert(1)</script>", "<script"),
        ("<b onclick=x>word</b>", "<b"),
        ("![chart](https://example.org/chart.png)", "<img"),
        ("[here](javascript:alert(1))", "href"),
        ("| a |\n|--:|\n| b |", "style="),
    ],
)
def test_nothing_runs_or_is_loaded(text, absent):
    assert absent not in render_markdown(text)


def test_a_link_leaves_the_editor_open():
    assert 'target="_blank" rel="noreferrer"' in render_markdown("[manual](https://example.org)")
