"""What a container sees when it is run as a local process: its variables and its volumes.

A process cannot mount anything. So each volume is a local folder, and the mount's path is replaced
by that folder wherever the command, a variable or a ConfigMap's file names it.
"""

import base64
import os
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from dispatcher.api.kinds import CONFIG_MAP, SECRET, Kind
from dispatcher.api.objects import ReadOnlyJson, annotations_of, key_of, labels_of
from dispatcher.api.types import Container, Pod, VolumeMount

Fetch: TypeAlias = Callable[[Kind, str], Awaitable[ReadOnlyJson | None]]
"""Reads an object of the pod's namespace by its kind and name."""


class StartError(Exception):
    """A container cannot start, because something that it refers to is missing."""


@dataclass(frozen=True, slots=True)
class LocalContainer:
    pod: Pod
    container: Container
    fetch: Fetch
    pod_folder: Path
    cluster_folder: Path
    address: str

    def localize(self, text: str) -> str:
        """Replaces each mount path in `text` with the volume's local folder."""
        places = {
            mount["mountPath"].rstrip("/"): self._place(mount)
            for mount in self.container.get("volumeMounts") or ()
            if mount["mountPath"].strip("/")
        }
        if not places:
            return text
        paths = "|".join(map(re.escape, sorted(places, key=len, reverse=True)))
        return re.sub(rf"(?<![\w./}}])({paths})(?![\w.-])", lambda at: str(places[at[1]]), text)

    async def make_volumes(self) -> None:
        for mount in self.container.get("volumeMounts") or ():
            volume, place = self._volume(mount), self._place(mount)
            folder = self._folder(volume)
            folder.mkdir(parents=True, exist_ok=True)
            if source := volume.get("configMap"):
                await self._write_files(folder, CONFIG_MAP, source["name"], source)
            elif source := volume.get("secret"):
                await self._write_files(folder, SECRET, source["secretName"], source)
            if not place.exists():
                place.mkdir(parents=True)

    async def variables(self) -> dict[str, str]:
        values: dict[str, str] = {}
        for source in self.container.get("envFrom") or ():
            kind, field = (
                (SECRET, "secretRef") if "secretRef" in source else (CONFIG_MAP, "configMapRef")
            )
            data = await self._data(kind, source[field]["name"], source[field])
            values |= {source.get("prefix", "") + key: os.fsdecode(data[key]) for key in data}
        for variable in self.container.get("env") or ():
            if value_from := variable.get("valueFrom"):
                values[variable["name"]] = await self._value_from(value_from)
            else:
                values[variable["name"]] = expand(variable.get("value", ""), values)
        return values

    async def _value_from(self, source: ReadOnlyJson) -> str:
        for kind, field in ((CONFIG_MAP, "configMapKeyRef"), (SECRET, "secretKeyRef")):
            if reference := source.get(field):
                data = await self._data(kind, reference["name"], reference)
                return os.fsdecode(data.get(reference["key"], b""))
        path = (source.get("fieldRef") or {}).get("fieldPath", "")
        if found := re.fullmatch(r"metadata\.(labels|annotations)\['(.*)'\]", path):
            read = labels_of if found[1] == "labels" else annotations_of
            return read(self.pod).get(found[2], "")
        part, _, field = path.partition(".")
        pod: ReadOnlyJson = self.pod
        return self.address if part == "status" else str(pod.get(part, {}).get(field, ""))

    async def _data(self, kind: Kind, name: str, reference: ReadOnlyJson) -> dict[str, bytes]:
        found = await self.fetch(kind, name)
        if found is None and not reference.get("optional"):
            raise StartError(f'{kind.name} "{name}" not found')
        encoded = (found or {}).get("data" if kind is SECRET else "binaryData") or {}
        text = {} if kind is SECRET else (found or {}).get("data") or {}
        return {key: value.encode() for key, value in text.items()} | {
            key: base64.b64decode(value) for key, value in encoded.items()
        }

    async def _write_files(self, folder: Path, kind: Kind, name: str, source: ReadOnlyJson) -> None:
        data = await self._data(kind, name, source)
        for item in source.get("items") or [{"key": key, "path": key} for key in data]:
            if (content := data.get(item["key"])) is not None:
                file = folder / item["path"]
                file.parent.mkdir(parents=True, exist_ok=True)
                file.unlink(missing_ok=True)
                localized = os.fsencode(self.localize(os.fsdecode(content)))
                file.write_bytes(localized if kind is CONFIG_MAP else content)
                file.chmod(item.get("mode", source.get("defaultMode", 0o644)))

    def _volume(self, mount: VolumeMount) -> ReadOnlyJson:
        volumes = self.pod["spec"]["volumes"]
        return next(volume for volume in volumes if volume["name"] == mount["name"])

    def _place(self, mount: VolumeMount) -> Path:
        return self._folder(self._volume(mount)) / str(mount.get("subPath", ""))

    def _folder(self, volume: ReadOnlyJson) -> Path:
        """A volume's local folder. Claims and host paths last as long as their cluster."""
        if claim := volume.get("persistentVolumeClaim"):
            return self.cluster_folder / "claims" / key_of(self.pod)[0] / str(claim["claimName"])
        if host := volume.get("hostPath"):
            return self.cluster_folder / "host" / str(host["path"]).lstrip("/")
        own = self.container["name"] if "configMap" in volume else ""
        return self.pod_folder / "volumes" / str(volume["name"]) / own


def expand(text: str, values: dict[str, str]) -> str:
    """Expands `$(NAME)` as Kubernetes does, with `$$` for a dollar sign."""

    def replacement(found: re.Match[str]) -> str:
        return "$" if found[1] is None else values.get(found[1], found[0])

    return re.sub(r"\$\$|\$\(([^)]*)\)", replacement, text)
