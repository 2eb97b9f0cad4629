import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from antibody.web.rendering.markdown import markdown_tree
from antibody.web.rendering.tree import Element, Text, leaves

FRAGMENTS = [
    *(
        "a",
        "a a",
        "é",
        "😀",
        "👩‍👩‍👧",
        "1",
        " ",
        "  ",
        "    ",
        "\t",
        "\n",
        "\n",
        "\n\n",
        "\r\n",
        "\0",
    ),
    *("*", "**", "_", "~~", "~", "`", "``", "```", "\\", "\\*", "\\|", "&amp;", "<b>", "\u00a0"),
    *("# ", " #", "> ", "- ", "1. ", "---", "===", "|", "|-|-|\n", "[", "]", "](a)", "![", "(a)"),
]
documents = st.lists(st.sampled_from(FRAGMENTS), max_size=30).map("".join)


def outline(node):
    if isinstance(node, Element):
        return f"{node.kind}({''.join(map(outline, node.children))})"
    return node.text if isinstance(node, Text) else node


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("**a** *b* ~~c~~ `d`", "p(strong(a) em(b) s(c) code(d))"),
        ("## Title ##", "h2(Title)"),
        ("one  \r\ntwo\r\n\r\nthree", "p(one\ntwo)p(three)"),
        ("> - a\n>   b\n> - c", "blockquote(ul(li(a\nb)li(c)))"),
        ("|a|b|\n|-|-|\n|x\\|y|x|", "table(thead(tr(th(a)th(b)))tbody(tr(td(x|y)td(x))))"),
        ("- ```py\n  x\n    y\n  ```", "ul(li(code-block(code-label(py)pre(x\n  y))))"),
        ("[a](http://x.test)", "p(a(a)link-target((http://x.test)))"),
        ("![a](http://x.test/p.png)", "p(!a(a)link-target((http://x.test/p.png)))"),
        ("<script>a</script> &lt;", "p(<script>a</script> &lt;)"),
        ("[unused]: http://x.test", "p([unused]: http://x.test)"),
    ],
)
def test_structure(source, expected):
    assert outline(markdown_tree(source)) == f"markdown({expected})"


def test_a_list_keeps_the_numbers_that_were_written():
    items = markdown_tree("3. a\n3. b").children[0].children
    assert [item.detail for item in items] == ["3", "3"]


@pytest.mark.parametrize(
    "source", ["|a|\n|-|\n|b|42|", ">" * 200 + " deep", "*" * 400 + "a" + "*" * 400]
)
def test_text_that_markdown_would_drop_is_left_plain(source):
    assert markdown_tree(source) is None


@settings(max_examples=600, derandomize=True, deadline=None, database=None)
@given(documents)
def test_leaves_are_slices_in_order_and_no_letter_is_lost(source):
    tree = markdown_tree(source)
    if tree is None:
        assert "|" in source  # Only a row with more cells than its table.
        return
    found = list(leaves(tree))
    assert all(leaf.text == source[leaf.start : leaf.end] for leaf in found)
    covered = [offset for leaf in found for offset in range(leaf.start, leaf.end)]
    assert covered == sorted(set(covered))
    assert {at for at, each in enumerate(source) if each in "aé😀"} <= set(covered)


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(["a", " ", "*", "**", "_", "\n", "> ", "- ", "`"]), max_size=20))
def test_emphasis_is_where_commonmark_puts_it(parts):
    source = "".join(parts)
    html, drawn = MarkdownIt().render(source), outline(markdown_tree(source))
    for tag in ("em", "strong", "li", "blockquote"):
        assert drawn.count(f"{tag}(") == html.count(f"<{tag}>")
