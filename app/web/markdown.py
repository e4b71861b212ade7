"""Users' Markdown as HTML that runs nothing and loads nothing."""

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markupsafe import Markup

# The page has the headings of levels 1 and 2.
_HEADING_OFFSET = 2
_DEEPEST_HEADING = 6


def _fit_into_page(state: StateCore) -> None:
    for block in state.tokens:
        if block.type in ("heading_open", "heading_close"):
            block.tag = f"h{min(int(block.tag[1]) + _HEADING_OFFSET, _DEEPEST_HEADING)}"
        # A table's alignment is an inline style, which the content security policy refuses.
        if style := block.attrs.pop("style", None):
            block.attrSet("data-align", str(style).removeprefix("text-align:"))
        if block.nesting == 1 and block.level == 0:
            block.attrSet("dir", "auto")
        for inline in block.children or ():
            if inline.type == "link_open":
                inline.attrs |= {"target": "_blank", "rel": "noreferrer"}


# Line breaks are kept, for plain text with a rule on each line. An image becomes a link.
_parser = MarkdownIt("commonmark", {"html": False, "breaks": True})
_parser.enable(["table", "strikethrough"]).disable("image")
_parser.core.ruler.push("fit_into_page", _fit_into_page)


def render_markdown(text: str) -> Markup:
    return Markup(_parser.render(text))
