//! Certificates and signing requests, with the field names of Go's `crypto/x509`.

use podgate_document::{Arena, Entry, Value};
use x509_parser::num_bigint::BigUint;
use x509_parser::pem::parse_x509_pem;
use x509_parser::prelude::*;
use x509_parser::public_key::PublicKey;

const MALFORMED: &str = "malformed certificate or request";
/// Far above any certificate. Writing a key in decimal takes quadratic time.
const MAX_PEM_BYTES: usize = 64 << 10;

/// The fields that policies read from a PEM certificate or request with an RSA key.
pub fn decode<'a>(arena: &'a Arena, text: &str) -> Result<Value<'a>, &'static str> {
    let (_, pem) = parse_x509_pem(text.as_bytes()).map_err(|_| "failed to decode PEM block")?;
    let mut fields = Vec::new();
    match pem.label.as_str() {
        _ if pem.contents.len() > MAX_PEM_BYTES => return Err(MALFORMED),
        "CERTIFICATE" => {
            let certificate = pem.parse_x509().map_err(|_| MALFORMED)?;
            let time = |time: ASN1Time| {
                let time = jiff::Timestamp::from_second(time.timestamp()).unwrap_or_default();
                Value::Str(arena.format(time))
            };
            let serial = certificate.serial.to_string().parse().unwrap_or_default();
            fields.extend([
                ("Version", Value::Int(i64::from(certificate.version.0) + 1)),
                ("SerialNumber", Value::number(serial)),
                ("Issuer", name(arena, certificate.issuer())),
                ("NotBefore", time(certificate.validity().not_before)),
                ("NotAfter", time(certificate.validity().not_after)),
                ("IsCA", certificate.is_ca().into()),
            ]);
            let extensions = certificate.extensions().iter().map(X509Extension::parsed_extension);
            fields.extend(holder(
                arena,
                certificate.subject(),
                certificate.public_key(),
                extensions,
            )?);
        }
        "CERTIFICATE REQUEST" => {
            let (_, request) =
                X509CertificationRequest::from_der(&pem.contents).map_err(|_| MALFORMED)?;
            let info = &request.certification_request_info;
            let extensions = request.requested_extensions().into_iter().flatten();
            fields.push(("Version", Value::Int(info.version.0.into())));
            fields.extend(holder(arena, &info.subject, &info.subject_pki, extensions)?);
        }
        _ => return Err("PEM block neither contains a CERTIFICATE or CERTIFICATE REQUEST"),
    }
    Ok(arena.map(fields))
}

/// What certificates and requests have in common.
fn holder<'a, 'e>(
    arena: &'a Arena,
    subject: &X509Name<'_>,
    key: &SubjectPublicKeyInfo<'_>,
    extensions: impl Iterator<Item = &'e ParsedExtension<'e>>,
) -> Result<[Entry<'a>; 6], &'static str> {
    let Ok(PublicKey::RSA(key)) = key.parsed() else {
        return Err("certificate should use rsa algorithm");
    };
    let modulus = Value::Str(arena.format(BigUint::from_bytes_be(key.modulus)));
    let exponent = Value::Int(key.try_exponent().map_err(|_| MALFORMED)? as i64);
    let (mut hosts, mut addresses, mut mailboxes) = (Vec::new(), Vec::new(), Vec::new());
    for extension in extensions {
        let ParsedExtension::SubjectAlternativeName(names) = extension else { continue };
        for name in &names.general_names {
            match *name {
                GeneralName::DNSName(host) => hosts.push(arena.str(host)),
                GeneralName::RFC822Name(mailbox) => mailboxes.push(arena.str(mailbox)),
                GeneralName::IPAddress(bytes) => {
                    let v4 = <[u8; 4]>::try_from(bytes).map(std::net::IpAddr::from);
                    let address = v4.or_else(|_| <[u8; 16]>::try_from(bytes).map(Into::into));
                    addresses.extend(address.map(|address| arena.format(address)));
                }
                _ => {}
            }
        }
    }
    Ok([
        ("Subject", name(arena, subject)),
        ("PublicKey", arena.map([("N", modulus), ("E", exponent)])),
        ("PublicKeyAlgorithm", Value::Int(1)),
        ("DNSNames", texts(arena, hosts)),
        ("IPAddresses", texts(arena, addresses)),
        ("EmailAddresses", texts(arena, mailboxes)),
    ])
}

fn name<'a>(arena: &'a Arena, name: &X509Name<'_>) -> Value<'a> {
    let attributes: Vec<(Vec<_>, _)> = (name.iter_attributes())
        .map(|attribute| {
            let id = attribute.attr_type().iter().into_iter().flatten().map(|arc| arc as i64);
            (id.collect(), arena.str(attribute.as_str().unwrap_or_default()))
        })
        .collect();
    let of =
        |arc| attributes.iter().filter(move |(id, _)| *id == [2, 5, 4, arc]).map(|(_, text)| *text);
    let (all, last) =
        (|arc| texts(arena, of(arc).collect()), |arc| of(arc).next_back().unwrap_or_default());
    let names = attributes.iter().map(|(id, text)| {
        arena.map([
            ("Type", arena.list(id.iter().copied().map(Value::Int))),
            ("Value", Value::Str(text)),
        ])
    });
    arena.map([
        ("Country", all(6)),
        ("Organization", all(10)),
        ("OrganizationalUnit", all(11)),
        ("Locality", all(7)),
        ("Province", all(8)),
        ("StreetAddress", all(9)),
        ("PostalCode", all(17)),
        ("SerialNumber", last(5).into()),
        ("CommonName", last(3).into()),
        ("Names", arena.list(names)),
        ("ExtraNames", Value::Null),
    ])
}

/// Go writes a list without items as null.
fn texts<'a>(arena: &'a Arena, texts: Vec<&'a str>) -> Value<'a> {
    if texts.is_empty() { Value::Null } else { arena.list(texts.into_iter().map(Value::Str)) }
}
