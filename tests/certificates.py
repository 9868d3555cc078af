"""Certificate chains for tests: a root, an intermediate authority, and what they sign."""

import ipaddress
import ssl
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

_PEM = serialization.Encoding.PEM
_HOSTS = [
    x509.DNSName("localhost"),
    *(x509.IPAddress(ipaddress.ip_address(each)) for each in ("127.0.0.1", "0.0.0.0")),
]


@dataclass(frozen=True)
class Signed:
    certificate: x509.Certificate
    key: ec.EllipticCurvePrivateKey

    @property
    def pem(self):
        return self.certificate.public_bytes(_PEM)

    @property
    def key_pem(self):
        form = serialization.PrivateFormat.TraditionalOpenSSL
        return self.key.private_bytes(_PEM, form, serialization.NoEncryption())

    def write(self, file, *chain):
        """The key, the certificate and those of `chain`, in one file."""
        file.write_bytes(self.key_pem + b"".join(each.pem for each in (self, *chain)))
        return file

    def server_context(self, folder, *chain):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.write(folder / "server.pem", *chain))
        return context


def sign(name, issuer=None, *, authority=False, hosts=_HOSTS):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])
    certificate = (
        x509.CertificateBuilder()
        .subject_name(subject)
        .issuer_name(issuer.certificate.subject if issuer else subject)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - timedelta(hours=1))
        .not_valid_after(now + timedelta(days=1))
        .add_extension(x509.BasicConstraints(ca=authority, path_length=None), critical=True)
        .add_extension(x509.SubjectAlternativeName(hosts), critical=False)
        .sign(issuer.key if issuer else key, hashes.SHA256())
    )
    return Signed(certificate, key)


ROOT = sign("root", authority=True)
INTERMEDIATE = sign("intermediate", ROOT, authority=True)
SERVER = sign("server", INTERMEDIATE)
