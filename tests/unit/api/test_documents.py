import json
import random
import time

import pytest
import yaml

from dispatcher.api.documents import DocumentError, load_document, load_documents

LIMIT = 1 << 20
VALUE = {"name": "café", "sizes": [1, 2.5, None, True], "nested": {"key": "a: b"}}
TEXT = yaml.safe_dump(VALUE, allow_unicode=True)


def load(text):
    return load_document(text.encode(), limit=LIMIT)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("text", [TEXT, f"---\n{TEXT}---\n", json.dumps(VALUE, indent="\t")])
def test_files_read_the_same_however_they_were_saved(text, newline, encoding):
    assert load_document(text.replace("\n", newline).encode(encoding), limit=LIMIT) == VALUE


def test_everything_comes_out_as_json_values():
    assert load("1: 2024-01-02\nyes: 12:30\nsign: =") == {
        "1": "2024-01-02",
        "yes": "12:30",
        "sign": "=",
    }


def test_aliases_and_merge_keys_work():
    document = load("a: &a {x: 1, y: 1}\nb: &b {<<: *a, y: 2}\nc: {<<: *b}")
    assert document["b"] == document["c"] == {"x": 1, "y": 2}


def test_empty_documents_are_left_out():
    assert load("# nothing\n") is None
    assert load_documents(b"a: 1\n---\n---\nb: 2", limit=LIMIT) == [{"a": 1}, {"b": 2}]


def bomb(template):
    lines = [f"a{n}: &a{n} " + template % ", ".join([f"*a{n - 1}"] * 9) for n in range(1, 30)]
    return "\n".join(["a0: &a0 {SECRET: 1}", *lines])


REFUSED = {
    "syntax": ("a: 1\ntoken: SECRET: x", "line 2"),
    "two documents": ("a: SECRET\n---\nb: 2", "2 YAML documents"),
    "repeated key": ("SECRET: 1\nSECRET: 2", "repeats a key .line 2"),
    "tag": ("a: !SECRET b", "tag"),
    "wrong tag": ("a: !!int SECRET", "cannot be read"),
    "huge number": ("a: " + "9" * 100_000, "cannot be read"),
    "control character": ("a: SECRET\x01", "control character"),
    "unknown alias": ("a: *SECRET", "alias"),
    "circular alias": ("a: &SECRET [*SECRET]", "alias"),
    "alias bomb": (bomb("[%s]"), "aliases that expand"),
    "merge bomb": (bomb("{<<: [%s]}"), "aliases that expand"),
    "deep YAML": ("[" * 500_000, "nested"),
    "deep JSON": ("[" * 100 + "]" * 100, "nested"),
    "deep by aliases": (
        "a0: &a0 []\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(99)),
        "nested",
    ),
    "too large": ("#" * (LIMIT + 1), "larger than the limit"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_bad_input_is_refused_quickly_without_being_quoted(case):
    text, cause = REFUSED[case]
    started = time.process_time()
    with pytest.raises(DocumentError, match=cause) as refused:
        load(text)
    assert time.process_time() - started < 1
    assert "SECRET" not in str(refused.value)


def test_no_damage_raises_another_kind_of_error():
    chance = random.Random(1)
    pieces = [b"&a ", b"*a", b"<<: ", b"!!map ", b"!!seq ", b"!!bool ", b"? ", b"[", b"}", b"\xff"]
    refused = 0
    for _ in range(2000):
        data = bytearray(TEXT.encode())
        for _ in range(chance.randint(1, 3)):
            position = chance.randrange(len(data))
            data[position:position] = chance.choice(pieces)
        try:
            json.dumps(load_document(bytes(data), limit=LIMIT))
        except DocumentError:
            refused += 1
    assert 0 < refused < 2000
