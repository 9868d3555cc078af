"""Kubeconfigs for tests, and every way of spoiling one."""

import base64
import copy

import yaml

SECRET = "s3cr3t-t0ken"
EXEC_VERSION = "client.authentication.k8s.io/v1"


def encoded(data):
    return base64.b64encode(data).decode()


def pem(label):
    return encoded(f"-----BEGIN {label}-----\nAAAA\n-----END {label}-----\n".encode())


GOOD = {
    "current-context": "w",
    "contexts": [{"name": "w", "context": {"cluster": "w", "user": "w"}}],
    "clusters": [{"name": "w", "cluster": {"server": "https://worker.example.com:6443"}}],
    "users": [{"name": "w", "user": {"token": SECRET}}],
}


def edited(config, cluster=None, user=None, **top):
    """Adds to the cluster, and replaces the user."""
    config = copy.deepcopy(config) | top
    if cluster:
        config["clusters"][0]["cluster"] |= cluster
    if user is not None:
        config["users"][0]["user"] = user
    return yaml.safe_dump(config).encode()


def plugin(command, *args, **env):
    variables = [{"name": name, "value": value} for name, value in env.items()]
    settings = {"apiVersion": EXEC_VERSION, "command": command, "args": list(args)}
    return {"exec": settings | {"env": variables}}


def spoiled(good):
    """By name: the file, the reason, and words that the message must have."""
    server = good["clusters"][0]["cluster"]["server"]
    certificate = {"client-certificate-data": pem("CERTIFICATE")}
    bomb = "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(20))
    bad = {
        "empty": (b" \n", "empty"),
        "not-yaml": (f"a: b\ntoken: {SECRET}: [".encode(), "not valid YAML or JSON (line 2"),
        "binary": (b"\x89PNG\x00\xff", "not UTF-8"),
        "plain-text": (SECRET.encode(), "not a YAML or JSON mapping"),
        "encoded-twice": (base64.encodebytes(edited(good)), "base64-encoded twice"),
        "too-large": (edited(good, padding="x" * 300_000), "limit of 262144 bytes"),
        "alias-bomb": (f"a0: &a0 x\n{bomb}".encode(), "aliases that expand"),
        "no-context": (edited(good, **{"current-context": ""}), "no current-context"),
        "wrong-context": (edited(good, **{"current-context": SECRET}), "names no context"),
        "no-cluster": (edited(good, clusters=None), "names no cluster"),
        "no-user": (edited(good, users=[]), "names no user"),
        "users-not-a-list": (edited(good, users=SECRET), "users must be a list"),
        "no-server": (edited(good, {"server": ""}), "no server"),
        "bad-server": (edited(good, {"server": f"{server}/?{SECRET}"}), "not a URL"),
        "no-credentials": (edited(good, user={}), "no token"),
        "misspelt": (edited(good, user={"tokn": SECRET}), "did you mean token?"),
        "two-line-token": (edited(good, user={"token": f"{SECRET}\nHost: x"}), "holds a space"),
        "encoded-token": (edited(good, user={"token": encoded(b"eyJh.eyJi.c")}), "still base64"),
        "bad-authority": (edited(good, {"certificate-authority-data": SECRET}), "PEM certificate"),
        "authority-twice": (
            edited(good, {"certificate-authority-data": encoded(pem("CERTIFICATE").encode())}),
            "base64-encoded twice",
        ),
        "no-key": (edited(good, user=certificate), "needs both"),
        "locked-key": (
            edited(good, user=certificate | {"client-key-data": pem("ENCRYPTED PRIVATE KEY")}),
            "passphrase",
        ),
    }
    unsafe = {
        "exec": (edited(good, user=plugin("true", SECRET)), "exec command true is not allowed"),
        "auth-provider": (edited(good, user={"auth-provider": {"name": "oidc"}}), "auth-provider"),
        "token-file": (edited(good, user={"tokenFile": "token"}), "tokenFile names a local file"),
        "authority-file": (edited(good, {"certificate-authority": "ca.crt"}), "local file"),
        "certificate-file": (edited(good, user={"client-certificate": "a.crt"}), "local file"),
        "key-file": (edited(good, user={"client-key": "a.key"}), "local file"),
        "password": (edited(good, user={"username": "a", "password": SECRET}), "username"),
        "impersonation": (edited(good, user={"token": SECRET, "as": "root"}), "impersonates"),
        "proxy": (
            edited(good, {"proxy-url": server.replace("//", f"//a:{SECRET}@")}),
            "allowedProxies",
        ),
        "http": (edited(good, {"server": server.replace("https", "http")}), "plain HTTP"),
        "login-in-url": (edited(good, {"server": server.replace("//", f"//{SECRET}@")}), "user"),
        "unverified": (edited(good, {"insecure-skip-tls-verify": True}), "TLS verification"),
    }
    return {
        name: (data, reason, words)
        for reason, cases in (("BadKubeconfig", bad), ("UnsafeKubeconfig", unsafe))
        for name, (data, words) in cases.items()
    }
