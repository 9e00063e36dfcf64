import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skillpm.util import toml_edit

TIDES = ("mcp_servers", "tides")
LINES = [
    "",
    " \t",
    "# it's [mine",
    '\tmodel = "a\\"[" # mine',
    'text = """\n[mcp_servers.tides]\n"""""',
    "raw = '''\n[mcp_servers.tides]\\''''",
    "rows = [\n[1], # ]\n]",
    "[mcp_servers]",
    '[ mcp_servers . "the user\'s" ]',
    "[[other]]",
]
words = st.text("a.\"'\\\n\r\0\x7f#[] \u00e9\u2028", max_size=4)
values = st.recursive(
    words | st.booleans() | st.integers(-9, 9) | st.floats(allow_nan=False),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(words, inner, max_size=2),
    max_leaves=3,
)


def test_a_fresh_file_goes_back_to_blank():
    text = toml_edit.put("", TIDES, {"args": ["-v", 1], "env": {"A b": "c"}, "enabled": True})
    assert text == '[mcp_servers.tides]\nargs = ["-v", 1]\nenv = { "A b" = "c" }\nenabled = true\n'
    assert toml_edit.delete(toml_edit.delete(text, TIDES), ("mcp_servers",)) == toml_edit.BLANK


def test_a_table_is_added_at_the_end():
    assert toml_edit.put("a = nan\r\n", TIDES, {"b": 1}) == "a = nan\r\n\r\n[mcp_servers.tides]\r\nb = 1\r\n"


def test_a_table_is_edited_in_place_with_its_sub_tables():
    text = "a = 1\n[mcp_servers.tides]\nb = 1\n\n[mcp_servers.tides.env]\nC = 'd'\n\n# mine\n[other]\n"
    assert toml_edit.put(text, TIDES, {"b": 2}) == "a = 1\n[mcp_servers.tides]\nb = 2\n\n# mine\n[other]\n"
    assert toml_edit.delete(text, TIDES) == "a = 1\n\n# mine\n[other]\n"


@pytest.mark.parametrize("text", ["mcp_servers = { tides = {} }", "mcp_servers.tides.a = 1"])
def test_a_table_without_a_header_is_refused(text):
    with pytest.raises(ValueError, match="inline or with dotted keys"):
        toml_edit.put(text, TIDES, {})
    with pytest.raises(ValueError, match="inline or with dotted keys"):
        toml_edit.delete(text, TIDES)


@pytest.mark.parametrize(
    ("text", "value", "cause"),
    [
        ("\na = ?", {}, "line 2"),
        ("a = " + "[" * 2000, {}, "nested too deeply"),
        ("mcp_servers = 1", {}, "mcp_servers is not a table"),
        ("", {"a": None}, "cannot hold None"),
        ("", {"\ud800": 1}, "cannot hold"),
    ],
    ids=range(5),
)
def test_bad_input_is_refused(text, value, cause):
    with pytest.raises(ValueError, match=cause):
        toml_edit.put(text, TIDES, value)


@settings(max_examples=150)
@given(
    st.randoms(use_true_random=True),
    st.lists(st.tuples(st.just("tides") | words, st.dictionaries(words, values, max_size=2)), max_size=4),
)
def test_puts_give_the_values_and_deletes_in_any_order_give_back_the_text(random, tables):
    body = "\n".join(random.sample(LINES, random.randrange(6))) + random.choice(["", "\n", "\n\n"])
    text = original = random.choice(["", "\ufeff"]) + body.replace("\n", random.choice(["\n", "\r\n"]))
    expected = toml_edit.loads(text)
    for name, table in tables:
        expected.setdefault("mcp_servers", {})[name] = table
        text = toml_edit.put(text, ("mcp_servers", name), table)
        assert toml_edit.loads(text) == expected
    for name, _ in random.sample(tables, len(tables)):
        text = toml_edit.delete(text, ("mcp_servers", name))
    assert text == original
