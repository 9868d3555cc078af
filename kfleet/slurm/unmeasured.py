"""The fields of Slurm's tables that mean nothing here. Asking for one gives an empty column."""

from typing import TypeVar

from kfleet.slurm.formats import Field

_T = TypeVar("_T")

SACCT = """AdminComment AssocID AveCPU AveCPUFreq AveDiskRead AveDiskWrite AvePages AveRSS AveVMSize
BlockID ConsumedEnergy ConsumedEnergyRaw Container DBIndex Extra FailedNode Flags GID Group Layout
Licenses MaxDiskRead MaxDiskReadNode MaxDiskReadTask MaxDiskWrite MaxDiskWriteNode MaxDiskWriteTask
MaxPages MaxPagesNode MaxPagesTask MaxRSSNode MaxRSSTask MaxVMSize MaxVMSizeNode
MaxVMSizeTask McsLabel MinCPU MinCPUNode MinCPUTask PlannedCPU PlannedCPURAW QOSRAW ReqCPUFreq
ReqCPUFreqGov ReqCPUFreqMax ReqCPUFreqMin Reservation ReservationId ResvCPU ResvCPURAW Suspended
SystemComment SystemCPU TRESUsageInAve TRESUsageInMax TRESUsageInMaxNode TRESUsageInMaxTask
TRESUsageInMin TRESUsageInMinNode TRESUsageInMinTask TRESUsageInTot TRESUsageOutAve TRESUsageOutMax
TRESUsageOutMaxNode TRESUsageOutMaxTask TRESUsageOutMin TRESUsageOutMinNode TRESUsageOutMinTask
TRESUsageOutTot UID UserCPU WCKey WCKeyID"""

SQUEUE = """AccrueTime admin_comment AllocSID AssocID BatchFlag BoardsPerNode BurstBuffer
BurstBufferState ClusterFeature Container CPUFreq cpus-per-tres Deadline DelayBoot HetJobID
HetJobIDSet HetJobOffset LastSchedEval MaxCPUs MaxNodes MCSLabel mem-per-tres MinTime Network
NTPerBoard NTPerCore NTPerNode NTPerSocket Origin OriginRaw PreemptTime Prefer Profile Reboot
ReqSwitch ResizeTime ResvPort SelectJobInfo SiblingsActive SiblingsActiveRaw SiblingsViable
SiblingsViableRaw SPerBoard STDIN system_comment tres-bind tres-freq tres-per-job tres-per-socket
tres-per-step tres-per-task Wait4Switch"""

SINFO = "Comment Extra Port"


def empty_fields(names: str, known: list[Field[_T]], text: str = "") -> list[Field[_T]]:
    """Returns a field that always shows `text` for each of the names that `known` lacks."""
    have = {name.lower() for field in known for name in field.names.split()}
    return [
        constant("", name, name.upper(), text) for name in names.split() if name.lower() not in have
    ]


def constant(letter: str, names: str, title: str, text: str) -> Field[_T]:
    return Field(letter, names, title, lambda _: text)
