import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from antibody.web.rendering.json_text import json_tree
from antibody.web.rendering.tree import Element, Text, leaves

values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text('a"\\\n😀é{,:\0 u', max_size=6),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("k:", max_size=2), inner),
    max_leaves=8,
)


def shown(node):
    if isinstance(node, Element):
        return "".join(map(shown, node.children))
    return node.text if isinstance(node, Text) else node


def test_it_indents_and_keeps_numbers_as_written():
    assert shown(json_tree('{"a":[1.50,{}],"b":"x\\ny \\ud83d\\ude00"}')) == (
        '{\n  "a": [\n    1.50,\n    {}\n  ],\n  "b": "x\ny 😀"\n}'
    )


@pytest.mark.parametrize("text", ["12", "{not json}", '{"a": 1} and more', "[" * 5000 + "]" * 5000])
def test_anything_else_is_left_alone(text):
    assert json_tree(text) is None


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(values, st.booleans(), st.sampled_from([None, 1]))
def test_leaves_rebuild_the_document(value, ascii_only, indent):
    source = json.dumps([value], ensure_ascii=ascii_only, indent=indent)
    found = list(leaves(json_tree(source)))
    assert json.loads("".join(source[leaf.start : leaf.end] for leaf in found)) == [value]
    for leaf in found:
        raw = source[leaf.start : leaf.end]
        assert leaf.text == raw or (len(leaf.text) == 1 and leaf.text == json.loads(f'"{raw}"'))
