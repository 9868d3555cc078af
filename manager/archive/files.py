"""The routes by which users upload folders, and read and delete what is stored."""

import asyncio
import json
from collections import defaultdict
from contextlib import aclosing
from dataclasses import asdict
from functools import partial

from aiohttp import web

from dispatcher.api.formats.times import format_time
from dispatcher.api.kinds import Kind
from dispatcher.api.objects import Json
from dispatcher.api.reports.archive import CHECKPOINT, MAX_NAMES, MAX_TASKS, OUTPUT, OUTPUTS, UPLOAD
from dispatcher.api.trees import TreeError
from dispatcher.api.trees.blocks import MAX_BATCH, MAX_PACKED, join_batch, split_batch, unpack
from dispatcher.api.trees.entries import is_id
from dispatcher.kube.errors import ApiError
from dispatcher.tasks import all_in_order, in_order
from manager.archive.context import Archive
from manager.archive.routes import Call, json_response
from manager.archive.store import JobRef, Store, TreeRef
from manager.archive.store.jobs import read_job_ref, read_tree_ref
from manager.archive.store.space import block_key, invalid

_REFS_PER_PAGE = 5000
_ROLES = (OUTPUTS, CHECKPOINT)


def setup(archive: Archive) -> None:
    files, scope = Files(archive.store), "/namespaces/{namespace}"
    archive.route("POST", f"{scope}/blocks/missing", files.find_missing)
    archive.route("POST", f"{scope}/blocks", files.put_blocks)
    archive.route("GET", f"{scope}/blocks", files.get_blocks, params=("names", "verify"))
    archive.route("GET", f"{scope}/uploads/limits", files.limits)
    archive.route("POST", f"{scope}/uploads", files.commit_upload)
    archive.route("GET", f"{scope}/uploads", files.list_uploads, params=("continue",))
    archive.route("GET", scope + "/uploads/{name}", files.get_upload)
    archive.route("DELETE", scope + "/uploads/{name}", files.delete_upload)
    archive.route("GET", f"{scope}/outputs", files.list_outputs, params=("continue",))
    archive.route("GET", scope + "/outputs/{name}", files.get_outputs, params=("role", "tasks"))
    archive.route("DELETE", scope + "/outputs/{name}", files.delete_outputs)
    for resource in ("blocks", "uploads", "outputs"):
        archive.route("GET", f"/{resource}", _name_a_namespace)


class Files:
    def __init__(self, store: Store) -> None:
        self._store = store

    # Blocks.

    async def find_missing(self, call: Call) -> web.Response:
        """Says which blocks the user has to send. The others are held until the commit."""
        space, names = self._store.space(call.namespace), await _names_in(call)
        missing = await space.missing(space.held_by_user(call.user.name), names)
        return json_response({"names": missing})

    async def put_blocks(self, call: Call) -> web.Response:
        space, body = self._store.space(call.namespace), await call.request.read()
        try:
            blocks = await asyncio.to_thread(_verified, body)
        except TreeError as error:
            raise invalid(error) from None
        missing = await space.missing(space.held_by_user(call.user.name), blocks)
        try:
            await all_in_order(lambda name: space.put(block_key(name), blocks[name]), missing, 8)
        except ApiError as error:
            if error.status == 507:
                # An upload that does not fit must not keep jobs' outputs out.
                space.release_user(call.user.name)
            raise
        return json_response({})

    async def get_blocks(self, call: Call) -> web.Response:
        """Answers with as many of the first blocks as fit in one batch. The client verifies."""
        space = self._store.space(call.namespace)
        if "names" not in call.query:
            raise ApiError(400, "BadRequest", "name the blocks with the parameter names")
        names = call.query["names"].split(",")[:MAX_BATCH]
        if call.query.get("verify"):
            await all_in_order(space.block, names[:1])
        blocks, size = list[bytes](), 0
        async with aclosing(in_order(space.packed_block, names, 4)) as stored:
            async for packed in stored:
                if (size := size + len(packed)) > MAX_PACKED and blocks:
                    break
                blocks.append(packed)
        body = join_batch(zip(names, blocks, strict=False))
        return web.Response(body=body, content_type="application/octet-stream")

    # Uploads.

    async def limits(self, call: Call) -> web.Response:
        space, limits = self._store.space(call.namespace), self._store.upload_limits
        room = {
            "used": await space.used(),
            "quota": space.quota(),
            "diskIsFull": self._store.disk_is_full(),
        }
        return json_response(asdict(limits) | room | {"retention": self._store.settings.retention})

    async def commit_upload(self, call: Call) -> web.Response:
        names = await _names_in(call)
        if len(names) != 1:
            raise ApiError(400, "BadRequest", "name one tree")
        ref = await self._store.commit_upload(call.namespace, names[0])
        # Another upload of this user that is under way sends again whatever it then lacks.
        self._store.space(call.namespace).release_user(call.user.name)
        return json_response(_upload(call.namespace, ref), 201)

    async def get_upload(self, call: Call) -> web.Response:
        ref = await self._store.find_upload(call.namespace, call.path["name"])
        return json_response(_upload(call.namespace, ref))

    async def list_uploads(self, call: Call) -> web.Response:
        space = self._store.space(call.namespace)
        keys, more = _page(call, [found.key async for found in space.list("uploads")])
        refs = await all_in_order(partial(read_tree_ref, space), keys, 32)
        since = await self._store.visible_since(call.namespace)
        items = [_upload(call.namespace, ref) for ref in refs if ref and ref.stored >= since]
        return _list_of(UPLOAD, items, more)

    async def delete_upload(self, call: Call) -> web.Response:
        ref = await self._store.find_upload(call.namespace, call.path["name"])
        if ref.tree in (await self._store.needed(call.namespace)).uploads:
            raise ApiError(409, "Conflict", f"an unfinished job needs upload {ref.tree}")
        await self._store.space(call.namespace).delete([f"uploads/{ref.tree}"])
        return json_response(_upload(call.namespace, ref))

    # Outputs and checkpoints.

    async def get_outputs(self, call: Call) -> web.Response:
        """Names the job's tasks that have trees, or describes the trees of the `tasks` given."""
        ref = await self._find_job(call)
        job, role = self._store.job(ref), call.query.get("role", OUTPUTS)
        if role not in _ROLES:
            raise ApiError(400, "BadRequest", f"role must be {' or '.join(_ROLES)}")
        if "tasks" in call.query:
            # Each name follows a comma, since a job's only task has an empty one.
            tasks = call.query["tasks"].split(",")[1:][:MAX_TASKS]
            trees = [_tree(tree) for tree in await job.trees(role, tasks)]
            return json_response(_output(ref) | {"trees": trees})
        return json_response(_output(ref) | {"tasks": await job.tasks(role)})

    async def list_outputs(self, call: Call) -> web.Response:
        """Sums up the trees of each job. A job with many tasks may be on several pages."""
        space = self._store.space(call.namespace)
        listed = [found.key async for found in space.list("jobs")]
        keys, more = _page(call, [key for key in listed if key.split("/")[2:3] == ["trees"]])
        trees: dict[str, list[TreeRef]] = defaultdict(list)
        refs = await all_in_order(partial(read_tree_ref, space), keys, 32)
        for key, ref in zip(keys, refs, strict=True):
            trees[key.split("/")[1]] += [ref] if ref else []
        since = await self._store.visible_since(call.namespace)
        items = [
            _output(job)
            | {
                "files": sum(ref.files for ref in trees[job.uid]),
                "size": sum(ref.size for ref in trees[job.uid]),
                "stored": max((ref.stored for ref in trees[job.uid]), default=0),
            }
            for job in await all_in_order(partial(read_job_ref, space), trees, 32)
            if job and not job.is_older_than(since)
        ]
        return _list_of(OUTPUT, items, more)

    async def delete_outputs(self, call: Call) -> web.Response:
        """Deletes all that is stored for the job, its logs too."""
        ref = await self._find_job(call)
        if ref.uid in (await self._store.needed(call.namespace)).jobs:
            message = f"job {ref.name} has not finished, or an unfinished job needs its outputs"
            raise ApiError(409, "Conflict", message)
        await self._store.job(ref).delete_all()
        return json_response(_output(ref))

    async def _find_job(self, call: Call) -> JobRef:
        name = call.path["name"]
        if jobs := await self._store.find_jobs(call.namespace, name):
            return jobs[0]
        message = f'nothing is stored for job "{name}" in namespace "{call.namespace}"'
        raise ApiError(404, "NotFound", message)


def _verified(body: bytes) -> dict[str, bytes]:
    blocks = split_batch(body)
    for name, packed in blocks:
        unpack(name, packed)
    return dict(blocks)


async def _names_in(call: Call) -> list[str]:
    try:
        body = json.loads(await call.request.read())
    except (ValueError, RecursionError):
        body = None
    match body:
        case {"names": list(names)} if len(names) <= MAX_NAMES and all(map(is_id, names)):
            return names
    message = f'the body must be {{"names": [...]}}, with at most {MAX_NAMES} hashes'
    raise ApiError(400, "BadRequest", message)


def _page(call: Call, keys: list[str]) -> tuple[list[str], str]:
    """The keys of this page, and what to continue from if there are more."""
    rest = sorted(key for key in keys if key > call.query.get("continue", ""))
    return rest[:_REFS_PER_PAGE], rest[_REFS_PER_PAGE - 1] if len(rest) > _REFS_PER_PAGE else ""


def _tree(ref: TreeRef) -> Json:
    return {key: value for key, value in asdict(ref).items() if key != "details"}


def _upload(namespace: str, ref: TreeRef) -> Json:
    metadata = {"namespace": namespace, "name": ref.tree}
    metadata["creationTimestamp"] = format_time(ref.stored)
    sizes = {"files": ref.files, "size": ref.size, "stored": ref.stored}
    return {"apiVersion": UPLOAD.api_version, "kind": UPLOAD.name, "metadata": metadata, **sizes}


def _output(job: JobRef) -> Json:
    metadata = {"namespace": job.namespace, "name": job.name, "uid": job.uid}
    metadata |= {"creationTimestamp": job.created} if job.created else {}
    return {"apiVersion": OUTPUT.api_version, "kind": OUTPUT.name, "metadata": metadata}


def _list_of(kind: Kind, items: list[Json], more: str) -> web.Response:
    header = {"apiVersion": kind.api_version, "kind": f"{kind.name}List"}
    return json_response(header | {"metadata": {"continue": more}, "items": items})


async def _name_a_namespace(_: Call) -> web.Response:
    raise ApiError(400, "BadRequest", "stored files are listed for one namespace at a time")
