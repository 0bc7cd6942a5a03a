"""Sign files with a certificate that is made on the spot."""

import io
from datetime import UTC, datetime, timedelta

import c2pa
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

IPTC = "http://cv.iptc.org/newscodes/digitalsourcetype/"
PEM = serialization.Encoding.PEM


def _certificate(name, key, issuer, issuer_key):
    def named(text):
        parts = (NameOID.ORGANIZATION_NAME, NameOID.COMMON_NAME)
        return x509.Name([x509.NameAttribute(part, text) for part in parts])

    root, now = key is issuer_key, datetime.now(UTC)
    usage = x509.KeyUsage(not root, False, False, False, False, root, root, False, False)
    builder = (
        x509.CertificateBuilder(named(issuer), named(name), key.public_key(), x509.random_serial_number())
        .not_valid_before(now - timedelta(1))
        .not_valid_after(now + timedelta(1))
        .add_extension(x509.BasicConstraints(root, None), True)
        .add_extension(usage, True)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), False)
        .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(issuer_key.public_key()), False)
    )
    if not root:
        builder = builder.add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.EMAIL_PROTECTION]), False)
    return builder.sign(issuer_key, hashes.SHA256()).public_bytes(PEM)


class Authority:
    def __init__(self, name="Test Studio"):
        root_key, key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
        self.root = _certificate("Test Root", root_key, "Test Root", root_key)
        self._chain = _certificate(name, key, "Test Root", root_key)
        self._key = key.private_bytes(PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())

    def sign(self, content, source="digitalCapture", kind="image/jpeg", parent=None, part=None, remote=None):
        created = {"action": "c2pa.created", "digitalSourceType": IPTC + source}
        manifest = {
            "claim_generator_info": [{"name": "Test Tool"}],
            "assertions": [] if parent else [{"label": "c2pa.actions", "data": {"actions": [created]}}],
        }
        offline = c2pa.Context.from_dict({"core": {"allowed_network_hosts": []}})
        builder = c2pa.Builder(manifest, context=offline)
        if parent:
            builder.set_intent(c2pa.C2paBuilderIntent.EDIT)
        for relationship, ingredient in (("parentOf", parent), ("componentOf", part)):
            if ingredient:
                builder.add_ingredient({"relationship": relationship}, kind, io.BytesIO(ingredient))
        if remote:
            builder.set_remote_url(remote)
            builder.set_no_embed()
        signer = c2pa.Signer.from_info(c2pa.C2paSignerInfo("es256", self._chain, self._key, None))
        builder.sign(signer, kind, io.BytesIO(content), signed := io.BytesIO())
        return signed.getvalue()
