"""The kubelet endpoint's serving certificate.

Most API servers do not verify a kubelet's certificate, so it signs its own. For one that does, it
asks the cluster's signer, and approves the request itself, as virtual-kubelet's providers do.
"""

import asyncio
import ssl
import time
from base64 import b64decode, b64encode

import structlog
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import NameOID

from dispatcher.api.kinds import CERTIFICATE_REQUEST
from dispatcher.api.metadata.mirrors import node_name
from dispatcher.api.objects import name_of
from dispatcher.kube.client import Client, path_of
from dispatcher.kube.errors import ApiError
from dispatcher.server.installation.certificates import (
    alternative_name,
    key_bytes,
    make_authority,
    sign_for_server,
)
from dispatcher.server.installation.registration import load_pem

_SIGNING_SECONDS = 60.0
_RETRY_SECONDS = 60.0
_log = structlog.get_logger()


def self_signed(host: str) -> ssl.SSLContext:
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    load_pem(sign_for_server(make_authority(time.time()), host), tls)
    return tls


async def keep_signed(client: Client, tls: ssl.SSLContext, host: str, signer: str) -> None:
    """Has `tls` serve a certificate of this signer, and renews it after two thirds of its life."""
    while True:
        key = ec.generate_private_key(ec.SECP256R1())
        try:
            async with asyncio.timeout(_SIGNING_SECONDS):
                chain = await _request(client, key, host, signer)
        except (ApiError, TimeoutError) as error:
            cause = str(error) or "the signer did not sign it"
            _log.warning("virtual Nodes have no signed certificate", signer=signer, cause=cause)
            await asyncio.sleep(_RETRY_SECONDS)
            continue
        load_pem(key_bytes(key) + chain, tls)
        life = x509.load_pem_x509_certificate(chain).not_valid_after_utc.timestamp() - time.time()
        await asyncio.sleep(max(life * 2 / 3, _RETRY_SECONDS))


async def _request(
    client: Client, key: ec.EllipticCurvePrivateKey, host: str, signer: str
) -> bytes:
    subject = [
        x509.NameAttribute(NameOID.ORGANIZATION_NAME, "system:nodes"),
        x509.NameAttribute(NameOID.COMMON_NAME, f"system:node:{node_name('manager')}"),
    ]
    request = (
        x509.CertificateSigningRequestBuilder()
        .subject_name(x509.Name(subject))
        .add_extension(x509.SubjectAlternativeName([alternative_name(host)]), critical=False)
        .sign(key, hashes.SHA256())
    )
    spec = {
        "request": b64encode(request.public_bytes(serialization.Encoding.PEM)).decode(),
        "signerName": signer,
        "usages": ["digital signature", "server auth"],
    }
    metadata = {"generateName": "kfleet-virtual-nodes-"}
    created = await client.create(CERTIFICATE_REQUEST, {"metadata": metadata, "spec": spec})
    approved = {"type": "Approved", "status": "True", "reason": "VirtualNodes"}
    await client.request(
        "PUT",
        path_of(CERTIFICATE_REQUEST, "", name_of(created), "approval"),
        body={**created, "status": {"conditions": [approved]}},
        resource=f"{CERTIFICATE_REQUEST.plural}/approval",
    )
    while True:
        status = (await client.get(CERTIFICATE_REQUEST, "", name_of(created)) or {}).get("status")
        if chain := (status or {}).get("certificate"):
            return b64decode(chain)
        await asyncio.sleep(0.5)
