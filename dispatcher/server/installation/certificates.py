"""The certificate authority that the replicas share, and the certificates that it signs.

Only the authority is stored. Each replica signs a serving certificate for its own address and
keeps it in memory, so replicas with different addresses never fight over the Secret.
"""

from base64 import b64decode, b64encode
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from ipaddress import ip_address

from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

DAY = 86400
LIFETIME = 365 * DAY
RENEW_BEFORE = 90 * DAY
OVERLAP = 3600
"""How long a replaced authority stays trusted. Replicas switch within a minute."""
_CLOCK_SKEW = 3600
_PEM = serialization.Encoding.PEM


@dataclass(frozen=True)
class Authority:
    """The current certificate authority, and the replaced ones that are still trusted."""

    certificate: x509.Certificate
    key: ec.EllipticCurvePrivateKey
    previous: tuple[x509.Certificate, ...] = ()

    @property
    def trusted(self) -> tuple[x509.Certificate, ...]:
        return (self.certificate, *self.previous)

    @property
    def bundle(self) -> str:
        """The trusted certificates in base64, for a `caBundle`."""
        return b64encode(b"".join(trusted.public_bytes(_PEM) for trusted in self.trusted)).decode()

    def to_secret_data(self) -> dict[str, str]:
        return {"ca.crt": self.bundle, "ca.key": b64encode(key_bytes(self.key)).decode()}


@dataclass(frozen=True)
class Issued:
    """A serving certificate that cert-manager, or an administrator, keeps in the Secret."""

    pem: bytes = field(repr=False)
    bundle: str


def read_issued(data: Mapping[str, str]) -> Issued | None:
    if not all(data.get(name) for name in ("tls.key", "tls.crt", "ca.crt")):
        return None
    return Issued(b64decode(data["tls.key"]) + b"\n" + b64decode(data["tls.crt"]), data["ca.crt"])


def read_authority(data: Mapping[str, str]) -> Authority | None:
    """Reads the authority from a Secret's data. None unless it has a certificate with its key."""
    try:
        certificate, *previous = x509.load_pem_x509_certificates(b64decode(data.get("ca.crt", "")))
        key = serialization.load_pem_private_key(b64decode(data.get("ca.key", "")), None)
        if isinstance(key, ec.EllipticCurvePrivateKey) and (
            key.public_key() == certificate.public_key()
        ):
            return Authority(certificate, key, tuple(previous))
    # cryptography raises TypeError for a key that needs a password.
    except (TypeError, ValueError, UnsupportedAlgorithm):
        pass
    return None


def renew(stored: Authority | None, in_use: x509.Certificate | None, now: float) -> Authority:
    """Returns the authority that the Secret should hold, which is `stored` if nothing is due.

    `in_use` signed what this replica serves. It stays trusted for a while if the Secret is lost.
    """
    if stored is None or stored.certificate.not_valid_after_utc.timestamp() - now < RENEW_BEFORE:
        replaced = {stored.certificate if stored else None, in_use}
        return replace(make_authority(now), previous=tuple(filter(None, replaced)))
    made = stored.certificate.not_valid_before_utc.timestamp() + _CLOCK_SKEW
    if stored.previous and now - made > OVERLAP:
        return replace(stored, previous=())
    return stored


def make_authority(now: float, lifetime: float = LIFETIME) -> Authority:
    key = ec.generate_private_key(ec.SECP256R1())
    name = _name(f"kfleet-ca-{x509.random_serial_number() % 2**48:012x}")
    signs_only = x509.KeyUsage(
        digital_signature=True,
        content_commitment=False,
        key_encipherment=False,
        data_encipherment=False,
        key_agreement=False,
        key_cert_sign=True,
        crl_sign=False,
        encipher_only=False,
        decipher_only=False,
    )
    certificate = (
        _builder(name, key)
        .issuer_name(name)
        .not_valid_before(datetime.fromtimestamp(now - _CLOCK_SKEW, UTC))
        .not_valid_after(datetime.fromtimestamp(now + lifetime, UTC))
        .add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True)
        .add_extension(signs_only, critical=True)
        .sign(key, hashes.SHA256())
    )
    return Authority(certificate, key)


def sign_for_server(authority: Authority, *hosts: str) -> bytes:
    """Returns a new key and serving certificate as PEM, valid for as long as the authority."""
    key = ec.generate_private_key(ec.SECP256R1())
    issuer = authority.certificate
    issuer_id = x509.AuthorityKeyIdentifier.from_issuer_public_key(authority.key.public_key())
    certificate = (
        _builder(_name("kfleet-webhooks"), key)
        .issuer_name(issuer.subject)
        .not_valid_before(issuer.not_valid_before_utc)
        .not_valid_after(issuer.not_valid_after_utc)
        .add_extension(x509.SubjectAlternativeName(map(alternative_name, hosts)), critical=False)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .add_extension(issuer_id, critical=False)
        .sign(authority.key, hashes.SHA256())
    )
    return key_bytes(key) + certificate.public_bytes(_PEM)


def _builder(subject: x509.Name, key: ec.EllipticCurvePrivateKey) -> x509.CertificateBuilder:
    return (
        x509.CertificateBuilder()
        .subject_name(subject)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
    )


def _name(common_name: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, common_name)])


def alternative_name(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ip_address(host))
    except ValueError:
        return x509.DNSName(host)


def key_bytes(key: ec.EllipticCurvePrivateKey) -> bytes:
    return key.private_bytes(_PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
