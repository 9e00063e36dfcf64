import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skillpm.util import jsonc

GAPS = [
    "",
    "",
    "",
    " ",
    "\t",
    "\n",
    "\n  ",
    " \n\t",
    "\r\n",
    "\r\n    ",
    " // a, }\n",
    "//\r\n",
    "/* // */",
    " /*\n*/ ",
]
VALUES = [1, None, 'a "//" \n\u00e9\ud800', {}, [], {"a": [1, {"b": True}]}]


def document(random, depth=0):
    """Return the text of a value in a random layout, and the value."""
    kind = random.choice("{[1" if depth < 3 else "1") if depth else "{"
    if kind == "1":
        value = random.choice([1.5, "/* ]", False])
        return json.dumps(value), value
    members, values = [], {}
    for key in "abc"[: random.randrange(4)]:
        text, values[key] = document(random, depth + 1)
        label = f'"{key}"{random.choice(GAPS)}:{random.choice(GAPS)}' if kind == "{" else ""
        members.append(random.choice(GAPS) + label + text + random.choice(GAPS))
    inner = ",".join(members) + random.choice(["", ","] if members else [""]) + random.choice(GAPS)
    return ("{" + inner + "}", values) if kind == "{" else (f"[{inner}]", list(values.values()))


def containers(value, path=()):
    if isinstance(value, dict | list):
        yield path, value
        for key, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from containers(child, (*path, key))


def test_a_fresh_file_is_pretty_and_goes_back_to_blank():
    text = jsonc.put("", ("hooks", 0), "x")
    assert text == '{\n  "hooks": [\n    "x"\n  ]\n}\n'
    assert jsonc.delete(jsonc.delete(text, ("hooks", 0)), ("hooks",)) == jsonc.BLANK


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('{\r\n\t"a": 1 // mine\r\n}', '{\r\n\t"a": 1, // mine\r\n\t"b": [\r\n\t\t2\r\n\t]\r\n}'),
        ('{\n    "a": 1,\n}\n', '{\n    "a": 1,\n    "b": [\n        2\n    ],\n}\n'),
        ('\ufeff{ "a": 1 }', '\ufeff{ "a": 1, "b": [2] }'),
        ("{\n  // mine\n}", '{\n  "b": [\n    2\n  ]\n\n  // mine\n}'),
    ],
)
def test_a_new_member_follows_the_files_layout(before, after):
    assert jsonc.put(before, ("b",), [2]) == after
    assert jsonc.delete(after, ("b",)) == before


def test_comments_beside_a_deleted_member_stay():
    text = '{\n  "a": 1, // one\n  "b": 2 // two\n}'
    assert jsonc.delete(text, ("b",)) == '{\n  "a": 1 // one\n  // two\n}'


def test_the_last_duplicate_counts():
    assert jsonc.loads('{"a": 1, "a": 2}') == {"a": 2}
    assert jsonc.put('{"a": 1, "a": 2}', ("a",), 3) == '{"a": 1, "a": 3}'


def test_deleting_what_is_absent_changes_nothing():
    assert jsonc.delete('{"a": 1}', ("a", "b")) == '{"a": 1}'


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("\n[]", "expected an object at line 2"),
        ('{"a": 1\n"b": 2}', "expected a comma or } at line 2"),
        ('{"a": NaN}', "expected a value at line 1"),
        ("{,}", "expected a key in double quotes at line 1"),
        ("{} /*", "unexpected text after the object at line 1"),
        ('{"a":' + "[" * 2000, "nested too deeply at line 1"),
    ],
    ids=range(6),
)
def test_invalid_text_is_refused_with_its_line(text, cause):
    with pytest.raises(ValueError, match=cause):
        jsonc.loads(text)


@pytest.mark.parametrize("path", [("a", "x"), ("a", 2), ("a", -1), ("a", 0, "x"), ("b", 1), (0,)])
def test_a_path_that_does_not_fit_is_refused(path):
    with pytest.raises(ValueError, match=r"expected|no item"):
        jsonc.put('{"a": [1]}', path, 1)


@settings(max_examples=300)
@given(st.randoms(use_true_random=True))
def test_puts_give_the_values_and_deletes_in_any_order_give_back_the_text(random):
    body, values = document(random)
    text = original = random.choice(["", "\ufeff"]) + random.choice(GAPS) + body + random.choice(GAPS)
    places = [(path, parent, len(parent)) for path, parent in containers(values)]
    added = random.choices(places, k=6)
    for number, (path, parent, _) in enumerate(added):
        key = f"new{number}" if isinstance(parent, dict) else len(parent)
        if isinstance(parent, list):
            parent.append(None)
        for parent[key] in random.sample(VALUES, 2):
            text = jsonc.put(text, (*path, key), parent[key])
            assert jsonc.loads(text.encode().decode()) == values
    random.shuffle(added)
    for path, parent, size in added:
        key = random.choice(list(parent if isinstance(parent, dict) else range(len(parent)))[size:])
        del parent[key]
        text = jsonc.delete(text, (*path, key))
        assert jsonc.loads(text) == values
    assert text == original


@settings(max_examples=300)
@given(st.randoms(use_true_random=True))
def test_deleting_any_member_leaves_the_other_values(random):
    text, values = document(random)
    while values:
        path, parent = random.choice([place for place in containers(values) if place[1]])
        key = random.choice(list(parent) if isinstance(parent, dict) else range(len(parent)))
        del parent[key]
        text = jsonc.delete(text, (*path, key))
        assert jsonc.loads(text) == values
