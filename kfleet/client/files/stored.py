"""What a namespace keeps in the archive, and deleting it to make room."""

from dataclasses import dataclass, replace

from dispatcher.api.objects import Json
from dispatcher.api.reports.archive import OUTPUT, UPLOAD
from dispatcher.api.trees.entries import is_id
from kfleet.client.files.remote import Allowance, Remote
from kfleet.client.session import Session


@dataclass(frozen=True, slots=True)
class Kept:
    """An upload, or the outputs and checkpoints of a job."""

    id: str
    """The upload's ID, or the job's UID."""
    job: str
    """Empty for an upload."""
    files: int
    size: int
    """Before compression, and counting content that it shares with others."""
    stored: float

    def to_json(self) -> Json:
        named = {"job": self.job, "uid": self.id} if self.job else {"upload": self.id}
        return named | {"files": self.files, "size": self.size, "stored": self.stored}


async def list_kept(session: Session) -> tuple[Allowance, list[Kept]]:
    """The largest comes first."""
    remote, kept = Remote(session), dict[str, Kept]()
    for kind in (UPLOAD, OUTPUT):
        async for item in remote.items(kind):
            name, uid = item["metadata"]["name"], item["metadata"].get("uid")
            new = Kept(
                uid or name, name if uid else "", item["files"], item["size"], item["stored"]
            )
            if old := kept.get(new.id):
                sums = old.files + new.files, old.size + new.size, max(old.stored, new.stored)
                new = replace(new, files=sums[0], size=sums[1], stored=sums[2])
            kept[new.id] = new
    return await remote.allowance(), sorted(kept.values(), key=lambda item: -item.size)


async def delete_kept(session: Session, name: str) -> None:
    """Deletes an upload by its ID, or all that is kept of a job by its UID, name or number."""
    await Remote(session).request("DELETE", UPLOAD if is_id(name) else OUTPUT, name)
