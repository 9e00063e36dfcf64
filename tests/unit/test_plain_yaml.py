"""The reader of one-line texts gives what the YAML parser gives."""

import random

from skillpm.util.yaml import YamlError, YamlReader, load_mapping

KEYS = ["name", "description", "allowed-tools", "true", "<<", "Name", " name", "# a"]
PIECES = ["true", "Null", "\\n", *"aBé—1\\\"':#-?[]{},&*!|>%@`   \t\r\n\x85\xa0\u2028\ufeff"]


def outcome(read, text):
    try:
        return [(key, value, type(value)) for key, value in read(text).items()]
    except YamlError as error:
        return error.message


def test_both_readers_agree():
    noise = random.Random(0)

    def line():
        value = noise.choice(["a", "a", ""]) + "".join(noise.choices(PIECES, k=noise.randrange(4)))
        return f"{noise.choice(KEYS[: noise.choice([3, 8])])}: " + noise.choice(["{}", '"{}"']).format(value)

    for _ in range(10_000):
        text = "\n".join(line() for _ in range(noise.randint(1, 2))) + noise.choice(["\n", ""])
        assert outcome(load_mapping, text) == outcome(YamlReader().read, text), text
