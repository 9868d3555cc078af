"""Whatever kubectl reads, kfleet reads as the same objects. kubectl needs no cluster for this."""

import json
import random
import subprocess

import pytest

from dispatcher.api.documents import dump_yaml, load_documents
from kfleet.client.submit.manifest import parse_manifest
from kfleet.sandbox.programs import find_programs

HEAD = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n"
JSON = '{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}, "x": %s}'
ITEM = "{metadata: {name: b}}"

SCALARS = r"""
0o755 0O755 0755 0x1F 0X1f 0b101 -0b11 -0o17 +12 -0 00 08 0o8 0x 1_000 1__0 _1 0_7 0x_f 1,000
1e3 1E-4 1.e2 1e+3 .5 -.5 +.5 5. 1.0 1.10 1_0.5 ._5 .e3 1e 1e999 1e21 1e20 1e-7 0.1 -0.0 . .. +
9223372036854775807 9223372036854775808 18446744073709551616 -9223372036854775809
0xFFFFFFFFFFFFFFFFF
y Y n N yes Yes YES yEs no on On off OFF true True TRUE tRue false ~ null Null NULL nUll nan inf
12:30 1:2:3 190:20:30.15 2024-01-02 2024-1-2 2024-01-02T03:04:05Z 1.2.3 500m 1Gi 1e3m = << a#b a:b
'0o755' "1e3" 'y' '' "\x41\u00e9\U0001F600" "\e\0\_\N" 'it''s' ٣ １２
""".split()  # noqa: SIM905, RUF001

TAGGED = [
    *("!!str 1", "!!str y", "!!str", "!!int '3'", "!!int 0o17", "!!float 1", "!!float '1e3'"),
    *("!!bool 'yes'", "!!null ''", "!!binary aGk=", "!!timestamp 2024-01-02", "! 12", "!own 12"),
    *("!own {a: 1}", "!own [1]", "!!set {a, b}", "!!omap [a: 1]", "!!map {a: 1}", "!!seq [1]"),
]

BODIES = {
    "an anchor defined twice": "a: &x 1\nb: *x\nc: &x [2]\nd: *x\n",
    "an anchor defined again inside itself": "a: &x [&x 1, *x]\nb: *x\n",
    "an alias as a key": "a: &k name\n*k : 1\n",
    "a merge": "a: &a {p: 1, q: 1}\nb: {<<: *a, q: 2}\n",
    "a merge after a key": "a: &a {p: 1, q: 1}\nb: {q: 2, <<: *a}\n",
    "a merge of several": "a: &a {p: 1}\nb: &b {p: 2, q: 2}\nc: {<<: [*a, *b]}\n",
    "two merges": "a: &a {p: 1}\nb: &b {p: 2}\nc:\n  <<: *a\n  <<: *b\n",
    "a merge in place": "a: {<<: {p: 1}}\n",
    "a quoted merge key": "a: {'<<': {p: 1}}\n",
    "a repeated key": "a: {p: 1}\na: {q: 2}\n",
    "keys that are no text": "a: {1: a, 0x10: b, on: c, N: d, 1.50: e, 2024-01-02: f, 'y': g}\n",
    "an explicit key": "? a\n: 1\n",
    "empty values": "a:\nb: {}\nc: []\nd: {e}\n",
    "block scalars": "a: |\n  x\n  \ty\n\nb: >-\n  x\n  y\nc: |+\n  x\n\nd: |2\n    x\n",
    "a separator in a block scalar": "a: |\n  ---\n  x\n",
    "folded lines": 'a: x\n  y\nb: "x\\\n  y"\n',
    "trailing commas": "a: [1, 2,]\nb: {c: 1,}\n",
    "colons in a flow": 'a: [http://h:80/p, {b:c}, d: e, 12:30]\nf: {"g":1}\n',
    "tabs that are no indentation": "a:\t1\t# c\nb: [\n\t1,\t2]\nc: x\ty\n",
    "no-break spaces in text": "a: x\xa0y\nb: Note:\xa0z\nc: |\n  \xa0\xa0x:\xa0y\n# \xa0\n",
    "a long key": f"{'k' * 900}: 1\n",
    "text of many scripts": "a: größe 日本語 😀\n",
}

FILES = {
    **{name: HEAD + body for name, body in BODIES.items()},
    "no last line break": HEAD + "a: 1",
    "a block scalar with no last line break": HEAD + "a: |\n  x",
    "an indented file": "".join(f"  {line}\n" for line in HEAD.splitlines()),
    "empty documents": f"---\n# c\n---\n{HEAD}---\n---\nnull\n---\n{HEAD}---\n",
    "comments on separators": f"--- # one\n{HEAD}---\t\n{HEAD}--- \n",
    "a comment right on a separator": f"{HEAD}---# two\n{HEAD}",
    "end markers": f"{HEAD}...\n---\n{HEAD}...\n",
    "an anchor in each document": f"{HEAD}a: &x 1\n---\n{HEAD}a: &x 2\nb: *x\n",
    "files joined with their marks": f"\ufeff{HEAD}---\n\ufeff{HEAD}",
    "Windows line breaks": f"{HEAD}a: |\n  x\n---\n{HEAD}".replace("\n", "\r\n"),
    "old Mac line breaks": f"{HEAD}a: 1\n".replace("\n", "\r"),
    "JSON": JSON % "[1.0, 1e3, 0.5, -0, 12345678901234567890123]",
    "JSON with escapes": JSON % r'"\ud83d\ude00 \/ \u0000"',
    "JSON with half a surrogate pair": JSON % r'"\ud83d"',
    "JSON with a repeated key": JSON % '{"a": 1, "a": 2}',
    "JSON objects in a row": JSON % 1 + JSON % 2,
    "JSON objects on lines": f"\n{JSON % 1}\r\n\n\t{JSON % 2}\n" + JSON % r'"\ud83d\ude00"',
    "JSON objects with separators": f"{JSON % 1}\n---\n{JSON % 2}\n",
    "JSON and then YAML": f"{JSON % 1}\n---\n{HEAD}",
    "JSON and then YAML at once": f"{JSON % 1}\n{HEAD}",
    "YAML and then JSON": f"{HEAD}---\n{JSON % 1}\n",
    "JSON with comments": f"# c\n{JSON % '[1,]'} # d\n",
    "a flow mapping": "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}",
    "a List": f"apiVersion: v1\nkind: List\nitems:\n- {JSON % 1}\n- {JSON % 2}\n",
    "an empty List": f"apiVersion: v1\nkind: List\nitems: []\n---\n{HEAD}",
    "a list of one kind": f"apiVersion: v1\nkind: ConfigMapList\nitems: [{ITEM}]\n",
}
ENCODED = {name: text.encode() for name, text in FILES.items()} | {
    "UTF-16": f"{HEAD}a: é\n".encode("utf-16"),
    "big-endian UTF-16": f"\ufeff{HEAD}a: é\n".encode("utf-16-be"),
    "JSON in UTF-16": (JSON % 1).encode("utf-16"),
    "JSON with a byte-order mark": (JSON % 1 + JSON % 2).encode("utf-8-sig"),
    "Latin-1 in a comment": f"# größe\n{HEAD}".encode("latin-1"),
}


@pytest.fixture(scope="module")
async def kubectl_reads(programs):
    """The newest kubectl is always the judge, as it reads the most."""
    programs = await find_programs()

    def read(data):
        command = [
            programs / "kubectl",
            "patch",
            "--local",
            "-f-",
            "--type=merge",
            "-p={}",
            "-o=json",
        ]
        done = subprocess.run(command, input=data, capture_output=True, env={})
        assert done.returncode == 0, done.stderr
        text, objects = done.stdout.decode(), []
        while text := text.lstrip():
            found, end = json.JSONDecoder(parse_int=integer).raw_decode(text)
            objects.append(found)
            text = text[end:]
        return objects

    return read


def integer(text):
    """kubectl prints a large float without an exponent."""
    return int(text) if abs(int(text)) < 2**63 else float(text)


def typed(value):
    """So that `True` differs from 1, and 1 from 1.0, as they do for an API server."""
    return json.dumps(value, sort_keys=True)


def assert_same_values(kubectl_reads, texts):
    data = (HEAD + "x:\n" + "".join(f"- {text}\n" for text in texts)).encode()
    [theirs], [ours] = kubectl_reads(data), load_documents(data, limit=len(data))
    compared = zip(texts, map(typed, ours["x"]), map(typed, theirs["x"]), strict=True)
    assert [row for row in compared if row[1] != row[2]] == []


def made_up_scalars():
    chance = random.Random(1)
    words = (
        "".join(chance.choices("00112789_.eExXoObf+-", k=chance.randint(1, 6))) for _ in range(5000)
    )
    return sorted(set(words) - {"-"})


@pytest.mark.parametrize("form", ENCODED)
def test_a_file_gives_the_same_objects(kubectl_reads, form):
    expected = kubectl_reads(ENCODED[form])
    assert expected
    assert typed([each.body for each in parse_manifest(ENCODED[form], "f")]) == typed(expected)


def test_a_scalar_has_the_same_type_and_value(kubectl_reads):
    assert_same_values(kubectl_reads, [*SCALARS, *TAGGED])
    assert_same_values(kubectl_reads, made_up_scalars())


def test_kubectl_reads_the_text_in_kfleets_yaml_as_text(kubectl_reads):
    texts = [*SCALARS, *made_up_scalars(), "", ".inf", "a\nb\n"]
    document = json.loads(JSON % json.dumps({text: text for text in texts}))
    assert kubectl_reads(dump_yaml(document).encode()) == [document]
