import copy
import json
import random
import re

import pytest

from dispatcher.multicluster.clusters.credentials.contexts import KubeconfigError, current_context
from dispatcher.multicluster.clusters.credentials.exec_rules import parse_exec_rule
from dispatcher.multicluster.clusters.credentials.kubeconfig import (
    KubeconfigPolicy,
    check_kubeconfig,
)
from tests.unit.multicluster.clusters.kubeconfigs import GOOD, SECRET, edited, plugin, spoiled

RULES = ["gke-auth", "aws token --region *", "PROFILE=* aws token --role=*"]
PROXIES = ["http://proxy.example.com:3128", "socks5://bastion.example.com"]
POLICY = KubeconfigPolicy(list(map(parse_exec_rule, RULES)), PROXIES)
SPOILED = spoiled(GOOD)


def check(data):
    return current_context(check_kubeconfig(data, POLICY))


@pytest.mark.parametrize("case", SPOILED)
def test_a_bad_kubeconfig_is_refused_with_its_cause_and_no_credential(case):
    data, reason, words = SPOILED[case]
    with pytest.raises(KubeconfigError) as refused:
        check(data)
    assert refused.value.reason == reason
    assert words in str(refused.value)
    assert SECRET not in str(refused.value)


SAVED = {
    "mark": b"\xef\xbb\xbf" + edited(GOOD),
    "crlf": edited(GOOD).replace(b"\n", b"\r\n"),
    "utf-16": edited(GOOD).decode().encode("utf-16"),
    "json": json.dumps(GOOD, indent="\t").encode(),
    "newline in the token": edited(GOOD, user={"token": f"{SECRET}\r\n"}),
    "empty fields": edited(
        GOOD,
        {"insecure-skip-tls-verify": False, "certificate-authority": ""},
        {"token": SECRET, "as-user-extra": {}, "exec": None},
    ),
    "other contexts": edited(
        GOOD,
        users=[{"name": "laptop", "user": plugin("anything")}, *GOOD["users"]],
        contexts=[{"name": "laptop", "context": {"user": "laptop"}}, *GOOD["contexts"]],
    ),
}


@pytest.mark.parametrize("case", SAVED)
def test_a_kubeconfig_as_people_save_it_equals_the_clean_one(case):
    assert check_kubeconfig(SAVED[case], POLICY) == check_kubeconfig(edited(GOOD), POLICY)


@pytest.mark.parametrize(
    "user",
    [
        plugin("gke-auth"),
        plugin("aws", "token", "--region", "eu-west-1"),
        plugin("aws", "token", "--role=arn:aws:iam::1:role/batch", PROFILE="batch"),
    ],
)
def test_an_allowed_command_line_is_kept(user):
    assert check(edited(GOOD, user=user)).user["exec"].items() >= user["exec"].items()


@pytest.mark.parametrize(
    ("user", "part"),
    [
        (plugin("./gke-auth"), "command"),
        (plugin("gke-auth", "--debug"), "args"),
        (plugin("gke-auth", PATH="bin"), "env"),
        (plugin("gke-auth", LD_PRELOAD="other.so"), "env"),
        (plugin("aws", "copy", "--region", "a"), "args"),
        (plugin("aws", "token", "--region", "--debug"), "args"),
        (plugin("aws", "token", "--region", "file://notes"), "args"),
        (plugin("aws", "token", "--region", "/notes"), "args"),
        (plugin("aws", "token", "--region", "a/../../notes"), "args"),
        (plugin("aws", "token", "--region", "a; true"), "args"),
        (plugin("aws", "token", "--region", "a\n"), "args"),
        (plugin("aws", "token", "--region", "a", PROFILE="batch"), "env"),
        (plugin("aws", "token", "--role=a", PROFILE="$(true)"), "env"),
    ],
)
def test_an_allowed_command_cannot_be_made_to_do_something_else(user, part):
    with pytest.raises(KubeconfigError, match=f"exec {part}.* not allowed"):
        check(edited(GOOD, user=user))


def test_flags_may_come_in_any_order_and_run_in_the_rules_order():
    rule = parse_exec_rule("tool --debug get token --region * --quiet --name * --tag a --tag *")
    filled = "--debug get token --region eu --quiet --name one --tag a --tag b"
    moved = "--tag a --name one token --tag b --region eu --quiet --debug get"
    assert rule.allowed_args(moved.split()) == filled.split()

    chance, allowed = random.Random(1), set()
    for _ in range(3000):
        words = filled.split()
        words.insert(chance.randrange(len(words)), words.pop(chance.randrange(len(words))))
        allowed.add(" ".join(rule.allowed_args(words) or ()))
    template = r"--debug get token --region \w+ --quiet --name \w+ --tag a --tag \w+"
    assert "" in allowed
    assert all(re.fullmatch(template, line) for line in allowed - {""})


@pytest.mark.parametrize("line", ["", "A=b", "*", "/bin/* x", "aws 'open", "aws *-*"])
def test_a_rule_must_name_one_command(line):
    with pytest.raises(ValueError):
        parse_exec_rule(line)


@pytest.mark.parametrize(
    ("proxy", "allowed"),
    [
        ("http://user:password@PROXY.example.com:3128/", True),
        ("http://proxy.example.com:3129", False),
        ("http://proxy.example.com:3128@other.example.com", False),
        ("http://other.example.com\\@proxy.example.com:3128", False),
        ("socks5://bastion.example.com:1080", True),
        ("socks5://proxy.example.com:3128", False),
    ],
)
def test_a_proxy_is_matched_by_scheme_host_and_port(proxy, allowed):
    data = edited(GOOD, {"proxy-url": proxy})
    if allowed:
        assert check(data).cluster["proxy-url"] == proxy
    else:
        with pytest.raises(KubeconfigError, match="proxy-url"):
            check(data)


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def test_a_value_of_the_wrong_type_never_crashes_the_check():
    chance, refused = random.Random(2), 0
    user = {"token": SECRET, **plugin("aws", "token", "--role=a", PROFILE="b")}
    for _ in range(2000):
        config = copy.deepcopy(GOOD | {"users": [{"name": "w", "user": user}]})
        container, key = chance.choice(list(places(config)))
        container[key] = chance.choice([None, 0, 7, True, "", " ", "é", [], [[]], {}, {"a": []}])
        try:
            check(json.dumps(config).encode())
        except KubeconfigError as error:
            assert SECRET not in str(error)
            refused += 1
    assert refused > 1000


@pytest.mark.parametrize("env", ["A=b", 7, {"A": "b"}, ["A=b"], [{"name": "A"}], [{"value": "b"}]])
def test_an_exec_env_of_the_wrong_shape_is_refused(env):
    user = plugin("gke-auth")
    user["exec"]["env"] = env
    with pytest.raises(KubeconfigError, match="exec env must be a list of names and values"):
        check(edited(GOOD, user=user))


@pytest.mark.parametrize("url", ["ftp://example.com", "ftp://example.com:21"])
def test_an_unknown_scheme_is_refused_with_or_without_a_port(url):
    with pytest.raises(KubeconfigError, match="server is not a URL like"):
        check(edited(GOOD, {"server": url}))
    with pytest.raises(KubeconfigError, match="not an http, https or socks5 URL"):
        check_kubeconfig(edited(GOOD, {"proxy-url": url}), KubeconfigPolicy([], [url]))


def test_an_allowed_socks5h_proxy_is_kept():
    url = "socks5h://bastion.example.com:1080"
    checked = check_kubeconfig(edited(GOOD, {"proxy-url": url}), KubeconfigPolicy([], [url]))
    assert current_context(checked).cluster["proxy-url"] == url
