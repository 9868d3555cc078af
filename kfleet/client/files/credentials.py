"""Recognises files that are plainly credentials, by their names or by their content."""

import re

LARGEST = 64 << 10
"""A larger file is not looked into."""

_FOLDERS = frozenset((".aws", ".azure", ".gnupg", ".kube", ".ssh"))
_FOLDER_PATHS = ("/.config/gcloud", "/.config/gh", "/.config/rclone")
_NAME = re.compile(
    r"\.env(\.(?!example$|sample$|template$|dist$).+)?|[._]netrc|\.pgpass|\.pypirc|\.s3cfg"
    r"|\.git-credentials|\.vault-token|kaggle\.json|id_(rsa|dsa|ecdsa|ed25519)(_sk)?",
    re.DOTALL,
)
_PATHS = (
    *(".p12", ".pfx", ".jks", ".keytab", ".ppk"),
    *("/.docker/config.json", "/huggingface/token", "/huggingface/stored_tokens"),
    "/.huggingface/token",
)
# Each has a word that is quick to look for. The patterns match a credential's own file, and not
# source code that mentions or holds one, without which the job would not run.
_CONTENTS = (
    (b"PRIVATE KEY", re.compile(rb"^-----BEGIN [A-Z ]*PRIVATE KEY( BLOCK)?-----\r?$", re.M)),
    (b'"private_key"', re.compile(rb'\A\s*\{.*"private_key"\s*:\s*"-----BEGIN', re.S)),
    (b'"refresh_token"', re.compile(rb'\A\s*\{.*"refresh_token"\s*:\s*"[^"]{20}', re.S)),
    (b"kind: Config", re.compile(rb"^ +(client-key-data|token): \S{20}", re.M)),
    (b"aws_secret_access_key", re.compile(rb"^aws_secret_access_key *= *[\w/+]{40}\r?$", re.M)),
    (b"_authToken", re.compile(rb"^//\S+:_authToken=[^$\s]", re.M)),
)
_SOURCE = (".c", ".cc", ".cpp", ".go", ".java", ".js", ".md", ".py", ".rs", ".rst", ".sh", ".ts")


def is_named_as_credential(path: str, name: str, is_folder: bool) -> bool:
    if is_folder:
        return name in _FOLDERS or f"/{path}".endswith(_FOLDER_PATHS)
    return _NAME.fullmatch(name) is not None or f"/{path}".endswith(_PATHS)


def holds_credential(path: str, content: bytes) -> bool:
    if len(content) > LARGEST or path.endswith(_SOURCE):
        return False
    return any(word in content and pattern.search(content) for word, pattern in _CONTENTS)
