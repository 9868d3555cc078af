from cryptography import x509

from dispatcher.server.installation.certificates import (
    LIFETIME,
    OVERLAP,
    RENEW_BEFORE,
    make_authority,
    read_authority,
    renew,
    sign_for_server,
)

NOW = 1_800_000_000


def test_an_authority_is_kept_until_it_nears_its_end():
    authority = renew(None, None, NOW)
    assert renew(authority, None, NOW + LIFETIME - RENEW_BEFORE - 1) is authority


def test_a_replaced_authority_is_trusted_for_the_overlap_and_no_longer():
    old = make_authority(NOW)
    due = NOW + LIFETIME - RENEW_BEFORE + 1
    new = renew(old, old.certificate, due)
    assert new.previous == (old.certificate,)
    assert renew(new, old.certificate, due + OVERLAP) is new
    assert renew(new, new.certificate, due + OVERLAP + 1).trusted == (new.certificate,)


def test_what_is_being_served_stays_trusted_when_the_secret_is_lost():
    lost = make_authority(NOW).certificate
    assert renew(None, lost, NOW + 5).previous == (lost,)


def test_an_authority_survives_its_secret():
    authority = renew(None, make_authority(NOW).certificate, NOW)
    assert read_authority(authority.to_secret_data()).bundle == authority.bundle


def test_a_damaged_secret_holds_no_authority():
    data, other = make_authority(NOW).to_secret_data(), make_authority(NOW).to_secret_data()
    for damaged in (
        {},
        {"ca.crt": data["ca.crt"]},
        data | {"ca.crt": ""},
        data | {"ca.key": data["ca.key"][:50]},
        data | {"ca.key": other["ca.key"]},
    ):
        assert read_authority(damaged) is None


def test_a_serving_certificate_names_its_host_by_the_right_type():
    authority = make_authority(NOW)
    hosts = {"10.0.0.5": x509.IPAddress, "::1": x509.IPAddress, "a.b.svc": x509.DNSName}
    for host, name_type in hosts.items():
        certificate = x509.load_pem_x509_certificate(sign_for_server(authority, host))
        certificate.verify_directly_issued_by(authority.certificate)
        [name] = certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
        assert (type(name), str(name.value)) == (name_type, host)
