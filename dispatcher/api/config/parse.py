"""From the bytes of a configuration file to a `Configuration`, or to an error that names a key."""

import difflib
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any, get_args

from pydantic import ValidationError

from dispatcher.api.config.ignored import IGNORED_KEYS
from dispatcher.api.config.kueue import Configuration
from dispatcher.api.config.values import Section
from dispatcher.api.documents import DocumentError, load_document
from dispatcher.api.objects import Json

MAX_BYTES = 256 * 1024
_GROUP = "config.kueue.x-k8s.io"
_SWITCHED_IN_V1BETA1 = ("waitForPodsReady", "fairSharing")
_ERRORS_SHOWN = 5


class ConfigurationError(ValueError):
    pass


def parse_configuration(
    data: bytes, *, frameworks: Collection[str] = ("batch/job",)
) -> tuple[Configuration, list[str]]:
    """The configuration, and a warning for all that has no effect, given the known frameworks."""
    try:
        document = load_document(data, limit=MAX_BYTES, warn=_refuse)
    except DocumentError as error:
        raise ConfigurationError(f"the file {error}") from None
    if not isinstance(document, dict):
        raise ConfigurationError(_why_not_a_mapping(document))
    keys = _KeyCheck(_take_version(document))
    document = keys.keep_known(document, Configuration, "")
    switched_off = _apply_switches(document) if keys.version == "v1beta1" else []
    try:
        configuration = Configuration.model_validate(document)
    except ValidationError as error:
        raise ConfigurationError(_describe(error)) from None
    known = _with_declared_kinds(configuration, frameworks)
    warnings = [f"{key} has no effect in kfleet" for key in keys.ignored]
    warnings += [f"{key} has no effect without {key}.enable: true" for key in switched_off]
    warnings += [
        f"integrations.frameworks: {name} is not supported, so its jobs are not queued"
        for name in configuration.integrations.frameworks
        if name not in known
    ]
    warnings += [
        f"multiKueue.externalFrameworks: {each.name} is not dispatched until an entry of "
        "kfleet.jobKinds says where its pod templates are"
        for each in configuration.multi_kueue.external_frameworks
        if each.framework not in known or each.framework not in configuration.frameworks
    ]
    return configuration, warnings


def _with_declared_kinds(configuration: Configuration, built_in: Collection[str]) -> set[str]:
    known, plurals = set(built_in), set()
    for index, definition in enumerate(configuration.kfleet.job_kinds):
        if definition.framework in known:
            cause = "is built in" if definition.framework in built_in else "is declared twice"
            raise ConfigurationError(f"kfleet.jobKinds[{index}].kind: {definition.kind} {cause}")
        if definition.plural in plurals or definition.plural == "jobs":
            raise ConfigurationError(
                f"kfleet.jobKinds[{index}].plural: another kind of job is named {definition.plural}"
            )
        known.add(definition.framework)
        plurals.add(definition.plural)
    return known


def _refuse(cause: str) -> None:
    raise DocumentError(cause)


def _why_not_a_mapping(document: Any) -> str:
    if document is None:
        return "the file is empty; to take every default, leave out --config"
    if isinstance(document, str) and re.fullmatch(r"[A-Za-z0-9+/]{60}[A-Za-z0-9+/=\s]*", document):
        return "the file is base64-encoded; decode it first"
    return f"the file is not a mapping of keys to values, as a Configuration of {_GROUP} is"


def _take_version(document: Json) -> str:
    for key in ("apiVersion", "kind"):
        if key not in document:
            near = difflib.get_close_matches(key, map(str, document), 1, 0.75)
            hint = f" (found {near[0]}; did you mean {key}?)" if near else ""
            raise ConfigurationError(
                f"{key} is missing{hint}: the file starts with "
                f"'apiVersion: {_GROUP}/v1beta2' and 'kind: Configuration'"
            )
    kind, api_version = document.pop("kind"), document.pop("apiVersion")
    if kind != "Configuration":
        raise ConfigurationError(f"kind: must be Configuration, not {_quote(kind)}")
    for version in IGNORED_KEYS:
        if api_version == f"{_GROUP}/{version}":
            return version
    raise ConfigurationError(
        f"apiVersion: must be {_GROUP}/v1beta2 or {_GROUP}/v1beta1, not {_quote(api_version)}"
    )


@dataclass
class _KeyCheck:
    version: str
    ignored: list[str] = field(default_factory=list)

    def keep_known(self, value: Any, section: type[Section] | None, prefix: str) -> Any:
        """Drops null and ignored keys and refuses unknown ones. Values are left to pydantic."""
        if isinstance(value, list):
            return [self.keep_known(item, section, prefix) for item in value]
        if section is None or not isinstance(value, dict):
            return value
        known = _keys_of(section)
        if self.version == "v1beta1" and prefix[:-1] in _SWITCHED_IN_V1BETA1:
            known["enable"] = None
        kept = {}
        for key, item in value.items():
            if key not in known:
                self._ignore(prefix, str(key), item, known)
            elif item is not None:
                kept[key] = self.keep_known(item, known[key], f"{prefix}{key}.")
        return kept

    def _ignore(self, prefix: str, key: str, value: Any, known: Collection[str]) -> None:
        path = prefix + key
        siblings = self._ignored_under(prefix)
        if key not in siblings:
            raise ConfigurationError(
                f"unknown key {path[:200]}{self._advice(prefix, key, [*known, *siblings])}"
            )
        if value and isinstance(value, dict) and self._ignored_under(f"{path}."):
            for child, item in value.items():
                self._ignore(f"{path}.", str(child), item, ())
        elif value and isinstance(value, dict) and path == "featureGates":
            self.ignored += [f"{path}.{gate}" for gate in value]
        else:
            self.ignored.append(path)

    def _ignored_under(self, prefix: str) -> list[str]:
        paths = (path for path in IGNORED_KEYS[self.version] if path.startswith(prefix))
        return sorted(key for path in paths if "." not in (key := path.removeprefix(prefix)))

    def _advice(self, prefix: str, key: str, siblings: list[str]) -> str:
        if key == "enable" and prefix[:-1] in _SWITCHED_IN_V1BETA1:
            return f"; in v1beta2 {prefix[:-1]} is on whenever it is present"
        for version, paths in IGNORED_KEYS.items():
            if version != self.version and prefix + key in paths - IGNORED_KEYS[self.version]:
                return f"; only {_GROUP}/{version} has it"
        for path in key_paths(Configuration, ""):
            if len(key) > 9 and f".{path}".endswith(f".{key}"):
                return f"; did you mean {path}?"
        by_lower_case = {sibling.lower(): sibling for sibling in siblings}
        if near := difflib.get_close_matches(key[:100].lower(), by_lower_case, 1):
            return f"; did you mean {prefix}{by_lower_case[near[0]]}?"
        return f"; the keys here are {', '.join(sorted(siblings))}"


def _keys_of(section: type[Section]) -> dict[str, type[Section] | None]:
    """Each key of a section, with the section that it holds, if any."""
    return {
        info.alias or name: next(
            (
                held
                for held in (info.annotation, *get_args(info.annotation))
                if isinstance(held, type) and issubclass(held, Section)
            ),
            None,
        )
        for name, info in section.model_fields.items()
    }


def key_paths(section: type[Section], prefix: str) -> Iterator[str]:
    for key, held in _keys_of(section).items():
        yield prefix + key
        if held:
            yield from key_paths(held, f"{prefix}{key}.")


def _apply_switches(document: Json) -> list[str]:
    """Rewrites v1beta1's `enable` keys as v1beta2; returns the sections that were set in vain."""
    in_vain = []
    for key in _SWITCHED_IN_V1BETA1:
        section = document.get(key)
        if not isinstance(section, dict):
            continue
        enable = section.pop("enable", None)
        if enable is not None and not isinstance(enable, bool):
            raise ConfigurationError(f"{key}.enable: must be true or false, not {_quote(enable)}")
        if not enable:
            del document[key]
            if section:
                in_vain.append(key)
        elif key == "waitForPodsReady":
            section.setdefault("blockAdmission", True)
    return in_vain


def _describe(error: ValidationError) -> str:
    problems = []
    for problem in error.errors()[:_ERRORS_SHOWN]:
        steps = (step for step in problem["loc"] if step != "[key]")
        path = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps)
        message = problem["msg"].removeprefix("Value error, ").replace("Input should", "must")
        if problem["type"] == "missing":
            message = "is required"
        elif problem["type"] == "model_type":
            message = "must be a mapping of keys to values"
        if not isinstance(problem["input"], dict | list):
            message += f" (found {_quote(problem['input'])})"
        problems.append(f"{path[1:200]}: {message}")
    return "; ".join(problems)


def _quote(value: Any) -> str:
    return repr(value)[:80]
