"""A control plane's key pair, and kubeconfigs that trust it."""

import base64
import ipaddress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from dispatcher.api.objects import Json
from kfleet.sandbox.servers.children import LOOPBACK


def write_key_pair(certificate_file: Path, key_file: Path, name: str) -> None:
    """A self-signed certificate for loopback, which is its own authority."""
    key = ec.generate_private_key(ec.SECP256R1())
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])
    hosts = [x509.IPAddress(ipaddress.ip_address(LOOPBACK)), x509.DNSName("localhost")]
    now = datetime.now(UTC)
    certificate = (
        x509.CertificateBuilder()
        .subject_name(subject)
        .issuer_name(subject)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - timedelta(hours=1))
        .not_valid_after(now + timedelta(days=365))
        .add_extension(x509.SubjectAlternativeName(hosts), critical=False)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    certificate_file.write_bytes(certificate.public_bytes(pem))
    key_file.touch(0o600)
    key_file.write_bytes(
        key.private_bytes(
            pem, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption()
        )
    )


def build_kubeconfig(name: str, server: str, certificate_file: Path, token: str) -> Json:
    authority = base64.b64encode(certificate_file.read_bytes()).decode()
    cluster = {"server": server, "certificate-authority-data": authority}
    return {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": name,
        "clusters": [{"name": name, "cluster": cluster}],
        "users": [{"name": name, "user": {"token": token}}],
        "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
    }


def merge_kubeconfigs(kubeconfigs: list[Json]) -> Json:
    """Merges kubeconfigs into one that has all their contexts. The first is current."""
    lists = {
        section: [entry for kubeconfig in kubeconfigs for entry in kubeconfig[section]]
        for section in ("clusters", "users", "contexts")
    }
    return {**kubeconfigs[0], **lists}
