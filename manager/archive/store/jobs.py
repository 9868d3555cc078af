"""What is stored for one job, by its UID: trees by role and task, and plain objects."""

import builtins
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Self, TypeVar

from pydantic import TypeAdapter

from dispatcher.api import keys
from dispatcher.api.formats.times import parse_time
from dispatcher.api.objects import Json, key_of, labels_of, uid_of
from dispatcher.api.reports.archive import DAMAGED
from dispatcher.api.types import AnyJob
from dispatcher.kube.errors import ApiError
from dispatcher.tasks import all_in_order
from manager.archive.store.space import Space

_T = TypeVar("_T")
_TASK = "task-"
_MOST_NAMESAKES = 100


@dataclass(frozen=True, slots=True)
class JobRef:
    """A job on the manager, which may have been deleted since."""

    namespace: str
    name: str
    uid: str
    kind: str = "Job"
    created: str = ""
    number: str = ""

    @classmethod
    def of(cls, job: AnyJob) -> Self:
        created = job["metadata"].get("creationTimestamp", "")
        number = labels_of(job).get(keys.JOB_NUMBER, "")
        return cls(*key_of(job), uid_of(job), job["kind"], created, number)

    def is_older_than(self, moment: float) -> bool:
        return bool(self.created) and parse_time(self.created) < moment


@dataclass(frozen=True, slots=True)
class TreeRef:
    """Keeps a tree from being collected, and describes it."""

    tree: str
    task: str
    files: int
    size: int
    stored: float
    notes: tuple[str, ...] = ()
    """What was left out of the tree, in sentences for the user."""
    details: Json = field(default_factory=dict)
    """Whatever its writer needs to remember."""

    def encode(self) -> bytes:
        return json.dumps(asdict(self)).encode()


_JOB_REF = TypeAdapter(JobRef)
_TREE_REF = TypeAdapter(TreeRef)


async def read_tree_ref(space: Space, key: str) -> TreeRef | None:
    return await _read(space, key, _TREE_REF)


async def read_job_ref(space: Space, uid: str) -> JobRef | None:
    return await _read(space, f"jobs/{uid}/job.json", _JOB_REF)


async def find_jobs(space: Space, text: str) -> list[JobRef]:
    """The jobs with this UID, name or number, newest first."""
    named = [found async for found in space.list(f"names/{text}")]
    named.sort(key=lambda found: found.modified, reverse=True)
    uids = [text, *(found.key.rpartition("/")[2] for found in named[:_MOST_NAMESAKES])]
    jobs = await all_in_order(lambda uid: read_job_ref(space, uid), uids)
    return sorted(filter(None, jobs), key=lambda job: job.created, reverse=True)


async def _read(space: Space, key: str, form: TypeAdapter[_T]) -> _T | None:
    data = await space.get(key)
    try:
        return None if data is None else form.validate_python(json.loads(data))
    except ValueError:
        raise ApiError(500, DAMAGED, f"the stored object {key} is damaged") from None


class JobFiles:
    """All of it expires together, when nothing has been written for the time of retention."""

    def __init__(self, space: Space, ref: JobRef) -> None:
        self.ref = ref
        self._space = space
        self._root = f"jobs/{ref.uid}"

    async def tasks(self, role: str) -> builtins.list[str]:
        """The tasks that have a tree in this role."""
        listed = self._space.list(f"{self._root}/trees/{role}")
        return sorted([found.key.rpartition("/")[2].removeprefix(_TASK) async for found in listed])

    async def tree(self, role: str, task: str = "") -> TreeRef | None:
        return await read_tree_ref(self._space, self._tree_key(role, task))

    async def trees(self, role: str, tasks: Sequence[str] | None = None) -> builtins.list[TreeRef]:
        tasks = await self.tasks(role) if tasks is None else tasks
        return list(filter(None, await all_in_order(lambda task: self.tree(role, task), tasks)))

    async def keep_tree(self, role: str, ref: TreeRef) -> None:
        """Replaces the task's tree. The caller holds the new tree's blocks."""
        await self._put(self._tree_key(role, ref.task), ref.encode(), past_quota=True)
        self._space.released = True

    async def delete_trees(self, role: str) -> None:
        await self._space.delete([self._tree_key(role, task) for task in await self.tasks(role)])

    async def put(self, key: str, data: bytes, *, replaces: int | None = None) -> None:
        """`replaces` is the size of the object that has this key now, if the caller knows it."""
        await self._put(f"{self._root}/objects/{key}", data, past_quota=False, replaces=replaces)

    async def get(self, key: str, start: int = 0, end: int | None = None) -> bytes | None:
        return await self._space.get(f"{self._root}/objects/{key}", start, end)

    async def list(self, prefix: str = "") -> builtins.list[tuple[str, int]]:
        """The keys that start with `prefix`, in order, each with its size."""
        root = f"{self._root}/objects/"
        listed = self._space.list((root + prefix).rpartition("/")[0])
        sizes = [(found.key.removeprefix(root), found.size) async for found in listed]
        return sorted((key, size) for key, size in sizes if key.startswith(prefix))

    async def delete(self, *keys: str) -> None:
        await self._space.delete([f"{self._root}/objects/{key}" for key in keys])

    async def delete_all(self) -> None:
        """The job's own record goes last, so that a deletion which was cut short can be redone."""
        record = f"{self._root}/job.json"
        stored = [found.key async for found in self._space.list(self._root)]
        await self._space.delete([key for key in stored if key != record])
        await self._space.delete([*self._name_keys(), record])
        self._space.described.discard(self.ref.uid)

    async def describe(self) -> None:
        """Stores the job's name. This also starts the time of retention anew."""
        record = json.dumps(asdict(self.ref)).encode()
        for key in (f"{self._root}/job.json", *self._name_keys()):
            await self._space.put(key, record, past_quota=True)
        self._space.described.add(self.ref.uid)

    async def _put(
        self, key: str, data: bytes, *, past_quota: bool, replaces: int | None = None
    ) -> None:
        with self._space.holding() as held:
            await self._space.hold(held, [self.ref.uid])
            if self.ref.uid not in self._space.described:
                await self.describe()
            await self._space.put(key, data, past_quota=past_quota, replaces=replaces)

    def _name_keys(self) -> builtins.list[str]:
        return [f"names/{name}/{self.ref.uid}" for name in (self.ref.name, self.ref.number) if name]

    def _tree_key(self, role: str, task: str) -> str:
        if "/" in task or task in (".", ".."):
            raise ApiError(400, "BadRequest", f"{task[:200]!r} cannot be the name of a task")
        return f"{self._root}/trees/{role}/{_TASK}{task}"
