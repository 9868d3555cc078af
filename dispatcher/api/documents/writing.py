"""YAML whose text stays text when kubectl reads it."""

from typing import Any

import yaml

from dispatcher.api.documents.scalars import resolve


def dump_yaml(document: Any, *, explicit_start: bool = False) -> str:
    return yaml.dump(
        document, Dumper=_Dumper, sort_keys=False, explicit_start=explicit_start, width=1000
    )


class _Dumper(yaml.SafeDumper):
    """Also quotes the strings that only kubectl reads as something else, such as `y` and `1e3`."""

    def represent_text(self, text: str) -> yaml.ScalarNode:
        style = None if isinstance(resolve(text), str) else "'"
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_multi_representer(str, _Dumper.represent_text)
_Dumper.add_representer(str, _Dumper.represent_text)
