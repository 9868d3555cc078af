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


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("text", [TEXT, f"---\n{TEXT}---\n", json.dumps(VALUE, indent="\t")])
def test_files_read_the_same_however_they_were_saved(text, newline, encoding):
    assert load_document(text.replace("\n", newline).encode(encoding), limit=LIMIT) == VALUE


def test_everything_comes_out_as_json_values():
    assert load("1: 2024-01-02\nyes: 12:30\nsign: =\nmode: 0o755") == {
        "1": "2024-01-02",
        "mode": 0o755,
        "true": "12:30",
        "sign": "=",
    }


def test_aliases_and_merge_keys_work():
    document = load("a: &a {x: 1, z: 1}\nb: &b {<<: *a, z: 2}\nc: {<<: *b}")
    assert document["b"] == document["c"] == {"x": 1, "z": 2}


def test_a_repeated_key_is_reported_and_its_last_value_counts():
    warnings = []
    assert load_document(b"a: 1\na: 2", limit=LIMIT, warn=warnings.append) == {"a": 2}
    assert warnings == ["repeats a key (line 2, column 1)"]


def test_a_value_in_another_encoding_is_refused_and_not_garbled():
    with pytest.raises(DocumentError, match=r"not UTF-8 .*line 2"):
        load_document("a: 1\nb: größe".encode("latin-1"), limit=LIMIT)
    assert load("a: \ufffd") == {"a": "\ufffd"}


def test_empty_documents_are_left_out():
    assert load("# nothing\n") is None
    assert load_documents(b"a: 1\n---\n---\nb: 2", limit=LIMIT) == [{"a": 1}, {"b": 2}]


def bomb(template):
    lines = [f"a{n}: &a{n} " + template % ", ".join([f"*a{n - 1}"] * 9) for n in range(1, 30)]
    return "\n".join(["a0: &a0 {SECRET: 1}", *lines])


REFUSED = {
    "syntax": ("a: 1\ntoken: SECRET: x", "line 2"),
    "two documents": ("a: SECRET\n---\nb: 2", "2 YAML documents"),
    "tab": ("a:\n\tSECRET: 1", "a tab where .*line 2, column 1"),
    "tab after spaces": ("a:\n  b: SECRET\n  \tc: 1", "a tab where .*line 3, column 3"),
    "tab after a dash": ("a:\n-\tSECRET", "a tab where .*line 2, column 2"),
    "tab in a script": ("a: |\n  SECRET\n\tx", "a tab where .*line 3, column 1"),
    "no-break indentation": (
        "é: é\r\na:\r\n\xa0\xa0SECRET: 1",
        "no-break space .*line 3, column 1",
    ),
    "no-break after a key": ("a:\n  b:\xa0SECRET\n", "no-break space .*line 2, column 5"),
    "no-break after a later key": ("a: 1\nb:\xa0SECRET\nc: 1", "no-break space .*line 2, column 3"),
    "no-break after a dash": ("a:\n  -\xa0SECRET", "no-break space .*line 2, column 4"),
    "no-break in deeper lines": ("a:\n  b: c\n  \xa0 d: SECRET", "no-break space .*line 3"),
    "another false space": ("a:\n\u3000SECRET: 1", "an ideographic space"),
    "JSON with tabs and no comma": ('{\n\t"a": 1\n\t"SECRET": 2}', "not valid YAML or JSON"),
    "code fence": ("```yaml\na: SECRET\n```", "Markdown code fence .line 1"),
    "comment in JSON": ('{\n  // SECRET\n  "a": 1}', "// comment.*line 2"),
    "not a number": ("a: .nan", "not a finite number"),
    "broken JSON": ('{"a": 1}\n{"b": SECRET', "line 3"),
    "merged text": ("<<: SECRET", "merges what is not a mapping"),
    "wrong tag": ("a: !!int SECRET", "cannot be read"),
    "control character": ("a: SECRET\x01", "control character"),
    "unknown alias": ("a: *SECRET", "alias"),
    "circular alias": ("a: &SECRET [*SECRET]", "alias"),
    "alias bomb": (bomb("[%s]"), "aliases that expand"),
    "merge bomb": (bomb("{<<: [%s]}"), "aliases that expand"),
    "deep YAML": ("[" * 500_000, "nested"),
    "deep JSON": ("[" * 100 + "]" * 100, "nested"),
    "deep JSON objects": ('{"a":' * 100 + "1" + "}" * 100, "nested"),
    "very deep JSON objects": ('{"a":' * 100_000, "nested"),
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
