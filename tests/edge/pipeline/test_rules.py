import random
import re
from contextlib import suppress

import pytest
from support import FUZZ_ROUNDS

import edgefer
from edgefer.edge.core.labels import ACTIONS, ANGLES, EXPRESSIONS, SIGNALS
from edgefer.edge.pipeline.rules import READY_MADE, parse_rules, ready_made, split_rules

LABELS = [*EXPRESSIONS, "rock and roll", "笑顔 😀", "a>b", "facing"]


def parsed(text):
    return parse_rules({"t": text}, LABELS)["t"]


@pytest.mark.parametrize(
    "text",
    [
        "happiness>=0.6 and yaw<-20 for 0.3s",
        "  Happy >= .6  AND  yaw < -20°  FOR 300 ms ",
        "happiness≥60% and yaw<\u221220 for 0,3 seconds",
        "“happiness”>=0,6\u00a0and\tsignals.yaw\uff1c-20 for 0.3 s",
    ],
)
def test_a_rule_reads_the_same_however_it_is_typed(text):
    rule = parsed(text)
    assert [(c.group, c.name, c.comparison, c.threshold) for c in rule.conditions] == [
        ("scores", "happiness", ">=", 0.6),
        ("signals", "yaw", "<", -20),
    ]
    assert rule.hold_s == pytest.approx(0.3)


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        ("rock and roll", ("scores", "rock and roll")),
        ("笑顔 😀", ("scores", "笑顔 😀")),
        ('"a>b"', ("scores", "a>b")),
        ("facing", ("signals", "facing")),
        ("scores.facing", ("scores", "facing")),
        ("jawopen", ("actions", "jawOpen")),
    ],
)
def test_any_label_can_be_named(typed, value):
    (condition,) = parsed(f"{typed}>0.5").conditions
    assert (condition.group, condition.name) == value


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no rule"),
        ("hapiness>0.6", "did you mean happiness?"),
        ("happiness", "in quotes"),
        ("happiness=0.6", "no comparison"),
        ("happiness>60", "from 0 to 1"),
        ("yaw>50%", "degrees"),
        ("happiness>1", "never"),
        ("yaw>20 and yaw<-20", "never"),
        ("yaw>20 or yaw<-20", "a trigger for each"),
        ("happiness>0.6 for 3", "hold time"),
        ("happiness>0.6 for 61min", "3600 s"),
        ("happiness>nan", "no comparison"),
        ("len('a')>0", "no score, signal or action"),
        ("fear>0.1 and " * 30 + "fear>0.1", "300 characters"),
    ],
)
def test_a_wrong_rule_is_refused_with_its_cause(text, cause):
    with pytest.raises(edgefer.UsageError, match=f"the trigger t: .*{re.escape(cause)}"):
        parsed(text)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["happiness>0.6"], "NAME=RULE"),
        (["happiness>=0.6"], "NAME=RULE"),
        (["a=fear>0.5", "a=fear>0.6"], "two triggers"),
        (["a/#=fear>0.5"], "cannot be named"),
        ([f"t{number}=fear>0.5" for number in range(33)], "limit is 32"),
    ],
)
def test_wrong_names_are_refused(options, cause):
    with pytest.raises(edgefer.UsageError, match=cause):
        parse_rules(split_rules(options), LABELS)


def test_the_ready_made_rules_fit_any_model():
    assert list(parse_rules(split_rules(READY_MADE), EXPRESSIONS)) == list(READY_MADE)
    assert set(READY_MADE) - set(parse_rules(ready_made(["a", "b"]), ["a", "b"])) == {"smiling"}


def test_a_mangled_rule_is_parsed_or_refused_in_one_line():
    rng = random.Random(0)
    pieces = [*'<>="%-+.,09 \n\0(é٣²\ud800', " and ", " for ", "yaw", "1e9", "9" * 400]
    accepted = 0
    for _ in range(13 * FUZZ_ROUNDS):
        text = list("happiness>0.6 and yaw<=-20 for 0.3s")
        for _ in range(rng.randint(1, 3)):
            place = rng.randrange(len(text))
            text[place : place + rng.randint(0, 3)] = [rng.choice(pieces)]
        try:
            rule = parsed("".join(text))
        except edgefer.UsageError as error:
            refusal = str(error)
        else:
            refusal = ""
            accepted += 1
            assert 0 <= rule.hold_s <= 3600
            assert all(abs(condition.threshold) <= 180 for condition in rule.conditions)
        assert refusal.isprintable()
    assert FUZZ_ROUNDS / 8 < accepted < 7 * FUZZ_ROUNDS


# Labels that resemble a rule's own words and signs, or that a phone would change.
ODD_LABELS = ["and", "for 3s", "1", "x=y", "wink \u2013 left", "\u2265", "ﬁne", "İyi", "a.b", "50%"]
UNITS = {"ms": 0.001, "s": 1, "sec": 1, "seconds": 1, "min": 60, "minutes": 60}
LOOKALIKES = {"i": "İ\u0131I", "s": "\u017fS", " ": "\u00a0\t\u3000", ".": ",\uff0e", "-": "\u2212"}


def made_up_rule(rng):
    """The text of a valid rule, with the conditions and the hold time that it means."""
    values = [("scores", label) for label in EXPRESSIONS + tuple(ODD_LABELS)]
    values += [("signals", name) for name in SIGNALS] + [("actions", name) for name in ACTIONS]
    parts = []
    conditions = []
    for group, name in rng.sample(values, rng.randint(1, 4)):
        comparison = rng.choice([">", ">=", "<", "<="])
        count = rng.randint(-99, 99) if name in ANGLES else rng.randint(1, 99)
        number = f"{count}°" if name in ANGLES else rng.choice([f"{count}%", f"{count / 100}"])
        quote = '"' if name in ("x=y", "\u2265") else rng.choice(["", '"'])
        parts.append(rng.choice(["", " "]).join([quote + name + quote, comparison, number]))
        conditions.append((group, name, comparison, count if name in ANGLES else count / 100))
    count, unit = rng.randint(0, 60), rng.choice(list(UNITS))
    return f"{' and '.join(parts)} for {count}{unit}", conditions, count * UNITS[unit]


def meaning(text):
    rule = parse_rules({"t": text}, [*EXPRESSIONS, *ODD_LABELS])["t"]
    return [(c.group, c.name, c.comparison, c.threshold) for c in rule.conditions], rule.hold_s


def test_a_made_up_rule_keeps_its_meaning_and_a_lookalike_never_changes_it():
    for seed in range(FUZZ_ROUNDS):
        rng = random.Random(seed)
        text, *meant = made_up_rule(rng)
        assert meaning(text) == tuple(meant), text
        for place in (place for place, char in enumerate(text) if char in LOOKALIKES):
            changed = text[:place] + rng.choice(LOOKALIKES[text[place]]) + text[place + 1 :]
            with suppress(edgefer.UsageError):
                assert meaning(changed) == tuple(meant), changed
