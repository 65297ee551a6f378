"""Certificates for one run."""

import datetime
import ipaddress
from collections.abc import Sequence
from dataclasses import dataclass

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

_Key = ec.EllipticCurvePrivateKey | rsa.RSAPrivateKey
#: Operators that rotate their own certificates replace any that ends within 90 days.
_LIFETIME = datetime.timedelta(days=3650)


@dataclass(frozen=True)
class Pair:
    certificate: x509.Certificate
    key: _Key

    @property
    def certificate_pem(self) -> str:
        return self.certificate.public_bytes(serialization.Encoding.PEM).decode()

    @property
    def key_pem(self) -> str:
        form = serialization.PrivateFormat.TraditionalOpenSSL
        return self.key.private_bytes(serialization.Encoding.PEM, form, serialization.NoEncryption()).decode()


def authority(name: str, *, use_rsa: bool = False) -> Pair:
    """A CA that also has `name` as a DNS name. The operators' certificate rotator demands that, and PKCS#1 RSA."""
    key = rsa.generate_private_key(65537, 2048) if use_rsa else ec.generate_private_key(ec.SECP256R1())
    return _sign(name, key, [x509.DNSName(name)], None)


def issue(ca: Pair, name: str, dns_names: Sequence[str] = ()) -> Pair:
    """A certificate for a client, or for a server on loopback."""
    names = [x509.IPAddress(ipaddress.ip_address("127.0.0.1")), *map(x509.DNSName, ["localhost", *dns_names])]
    return _sign(name, ec.generate_private_key(ec.SECP256R1()), names, ca)


def _sign(name: str, key: _Key, names: list[x509.GeneralName], ca: Pair | None) -> Pair:
    subject = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, name)])
    signer = ca.key if ca else key
    now = datetime.datetime.now(datetime.UTC)
    usage = x509.KeyUsage(True, False, False, False, False, not ca, not ca, False, False)
    builder = (
        x509.CertificateBuilder()
        .subject_name(subject)
        .issuer_name(ca.certificate.subject if ca else subject)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - datetime.timedelta(hours=1))
        .not_valid_after(now + _LIFETIME)
        .add_extension(x509.SubjectAlternativeName(names), critical=False)
        .add_extension(x509.BasicConstraints(ca=not ca, path_length=None), critical=True)
        # Python 3.13 refuses certificates that lack these three.
        .add_extension(usage, critical=True)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
        .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key()), critical=False)
    )
    if ca:
        purposes = x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH, ExtendedKeyUsageOID.CLIENT_AUTH])
        builder = builder.add_extension(purposes, critical=False)
    return Pair(builder.sign(signer, hashes.SHA256()), key)
