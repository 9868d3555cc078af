"""Why a job waits or was rejected: a code with values, from which text and advice are rendered.

The scheduler and the placement reconciler make a reason with `Code.X(value=...)`. The result is
the message itself, a string that also remembers its codes. Kueue's conditions get the text, and
the codes are stored beside it in the same write (`storage.py`). `kfleet why` turns the codes into
advice (`advice.py`). Start with `codes.py`, which has the wording of every reason.

Only messages in the wording of stock Kueue or Kubernetes are ever parsed. Any other text without
codes, such as one that release 0.1.0 stored, is shown as it is, with no advice.
"""

from dispatcher.api.reasons.advice import advice_for, remedy_for
from dispatcher.api.reasons.codes import (
    Cause,
    Code,
    Reason,
    causes_of,
    find_cause,
    join_reasons,
    shorten,
)
from dispatcher.api.reasons.storage import (
    clear_pending_codes,
    decode_reason,
    encode_reason,
    pending_reason,
    set_pending_reason,
)

__all__ = [
    "Cause",
    "Code",
    "Reason",
    "advice_for",
    "causes_of",
    "clear_pending_codes",
    "decode_reason",
    "encode_reason",
    "find_cause",
    "join_reasons",
    "pending_reason",
    "remedy_for",
    "set_pending_reason",
    "shorten",
]
