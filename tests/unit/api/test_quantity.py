from fractions import Fraction
from random import Random

import pytest

from dispatcher.api.formats.quantity import (
    MAX_AMOUNT,
    QuantityError,
    format_amount,
    parse_amount,
    parse_quantity,
)

NANO = Fraction(1, 10**9)


@pytest.mark.parametrize(
    ("quantity", "value"),
    [
        ("1", 1), ("1.", 1), ("+1", 1), ("-2", -2), ("007", 7), (3, 3),
        (".5", Fraction(1, 2)), (0.1, Fraction(1, 10)), (1e-7, 100 * NANO), (1e21, 10**21),
        ("1n", NANO), ("1u", 1000 * NANO), ("1500m", Fraction(3, 2)), ("1k", 1000),
        ("1E", 10**18), ("1E3", 1000), ("1e-3", Fraction(1, 1000)), ("1e+2", 100),
        ("1Ki", 1024), ("1.5Gi", 1536 * 2**20), ("1Ei", 2**60),
        ("0.1n", NANO), ("-0.1n", -NANO), ("1e-999999999", NANO), ("0e999999999", 0),
        ("8Ei", MAX_AMOUNT), ("-16Ei", -MAX_AMOUNT), ("10E", 10**19),
        ("9007199254740993", 2**53 + 1),
    ],
)  # fmt: skip
def test_a_quantity_is_read_exactly(quantity, value):
    assert parse_quantity(quantity) == value


@pytest.mark.parametrize(
    "quantity",
    [
        "",
        "1K",
        "1ki",
        "1KB",
        "1e",
        "1e1.5",
        "1e3Mi",
        "1 Gi",
        "1_000",
        "--1",
        "0x10",
        "\u0661",
        "9" * 100,
        float("inf"),
        float("nan"),
        None,
        [1],
        {"a": 1},
    ],
)
def test_anything_else_is_refused_with_an_example(quantity):
    with pytest.raises(QuantityError, match="such as 500m"):
        parse_quantity(quantity)
    with pytest.raises(QuantityError):
        parse_amount("cpu", quantity)


def test_true_is_not_mistaken_for_a_cached_one():
    assert parse_amount("cpu", 1) == parse_amount("cpu", 1.0) == 1000
    with pytest.raises(QuantityError):
        parse_amount("cpu", True)


@pytest.mark.parametrize(
    ("resource", "quantity", "amount"),
    [
        ("cpu", "1.5", 1500),
        ("cpu", "1n", 1),
        ("memory", "100m", 1),
        ("nvidia.com/gpu", "1001m", 2),
        ("cpu", "10P", MAX_AMOUNT),
        ("memory", "1e999999999", MAX_AMOUNT),
        ("memory", "-1e999999999", -MAX_AMOUNT),
    ],
)
def test_amounts_round_up_and_saturate(resource, quantity, amount):
    assert parse_amount(resource, quantity) == amount


@pytest.mark.parametrize(
    ("resource", "amount", "text"),
    [
        ("cpu", 1000, "1"),
        ("cpu", 1500, "1500m"),
        ("memory", 1536 * 2**20, "1536Mi"),
        ("memory", 0, "0"),
        ("hugepages-2Mi", 2**21, "2Mi"),
        ("nvidia.com/gpu", 1024, "1024"),
    ],
)
def test_amounts_are_written_as_kubernetes_writes_them(resource, amount, text):
    assert format_amount(resource, amount) == text


def test_a_written_amount_reads_back_the_same():
    random = Random(1)
    for _ in range(2000):
        resource = random.choice(("cpu", "memory", "pods"))
        amount = min(random.randrange(5000) << random.randrange(60), MAX_AMOUNT)
        assert parse_amount(resource, format_amount(resource, amount)) == amount
