import re


def test_a_browser_keeps_the_files_that_a_page_names_and_no_others(server):
    page = server.admin.get(f"{server.project('tags').page}/label").text
    named = re.findall(r'"(/static/[^"]+)"', page)
    assert len(named) > 8 and any(path.endswith("tags/editor.js") for path in named)
    for path in named:
        assert "immutable" in server.admin.get(path).raise_for_status().headers["cache-control"]
    missing = named[0] + ".gone"
    for path, status in (("/static/site.js", 200), ("/static/@older/site.js", 200), (missing, 404)):
        response = server.admin.get(path)
        assert (response.status_code, response.headers["cache-control"]) == (status, "no-cache")
