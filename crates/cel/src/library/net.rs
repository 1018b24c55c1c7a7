//! IP addresses and CIDR ranges.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use super::{Library, Run, one_pass, two_passes};
use crate::error::{Error, Parsed, Result};
use crate::go::Quoted;
use crate::runtime::Runtime;
use crate::types::Type::{self, *};
use crate::value::Value;

pub(crate) const IP: Type = Opaque("net.IP");
pub(crate) const CIDR: Type = Opaque("net.CIDR");

const CIDR_PREAMBLE: &str = "network address parse error during conversion from string";

/// An address and a prefix length. The address keeps its host bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cidr {
    address: IpAddr,
    bits: u8,
}

pub(super) fn declare(library: &mut Library) {
    library
        .function("ip", &[Str], IP, |runtime, args| ip(runtime, args[0]).map(Value::Ip))
        .costs(one_pass);
    library
        .function("isIP", &[Str], Bool, |_, args| Ok(Value::Bool(parse_ip(args[0].str()?).is_ok())))
        .costs(one_pass);
    library
        .function("ip.isCanonical", &[Str], Bool, |runtime, args| {
            Ok(Value::Bool(ip(runtime, args[0])?.to_string() == args[0].str()?))
        })
        .costs(two_passes);
    library.function("string", &[IP], Str, |runtime, args| runtime.string(args[0].ip()?));
    library.method("family", &[IP], Int, |_, args| {
        Ok(Value::Int(if args[0].ip()?.is_ipv4() { 4 } else { 6 }))
    });
    let tests: [(_, Run); 5] = [
        ("isUnspecified", |_, args| Ok(Value::Bool(args[0].ip()?.is_unspecified()))),
        ("isLoopback", |_, args| Ok(Value::Bool(args[0].ip()?.is_loopback()))),
        ("isLinkLocalMulticast", |_, args| Ok(Value::Bool(is_link_local_multicast(args[0].ip()?)))),
        ("isLinkLocalUnicast", |_, args| Ok(Value::Bool(is_link_local_unicast(args[0].ip()?)))),
        ("isGlobalUnicast", |_, args| Ok(Value::Bool(is_global_unicast(args[0].ip()?)))),
    ];
    for (name, run) in tests {
        library.method(name, &[IP], Bool, run);
    }

    library
        .function("cidr", &[Str], CIDR, |runtime, args| cidr(runtime, args[0]).map(Value::Cidr))
        .costs(one_pass);
    library
        .function("isCIDR", &[Str], Bool, |_, args| {
            Ok(Value::Bool(parse_cidr(args[0].str()?).is_ok()))
        })
        .costs(one_pass);
    library.function("string", &[CIDR], Str, |runtime, args| {
        let Cidr { address, bits } = args[0].cidr()?;
        runtime.string(format_args!("{address}/{bits}"))
    });
    library.method("ip", &[CIDR], IP, |_, args| Ok(Value::Ip(args[0].cidr()?.address)));
    library.method("prefixLength", &[CIDR], Int, |_, args| {
        Ok(Value::Int(args[0].cidr()?.bits.into()))
    });
    library.method("masked", &[CIDR], CIDR, |_, args| {
        let range = args[0].cidr()?;
        Ok(Value::Cidr(Cidr { address: mask(range.address, range.bits), ..range }))
    });
    for other in [Str, IP] {
        library.method("containsIP", &[CIDR, other], Bool, |runtime, args| {
            // The API server loses the reason why a string is no address.
            let address =
                args[1].ip().or_else(|_| ip(runtime, args[1])).map_err(|_| Error::NO_OVERLOAD)?;
            Ok(Value::Bool(args[0].cidr()?.contains(address)))
        });
    }
    for other in [Str, CIDR] {
        library.method("containsCIDR", &[CIDR, other], Bool, |runtime, args| {
            let (outer, inner) =
                (args[0].cidr()?, args[1].cidr().or_else(|_| cidr(runtime, args[1]))?);
            Ok(Value::Bool(outer.bits <= inner.bits && outer.contains(inner.address)))
        });
    }
}

fn ip<'a>(runtime: &Runtime<'a>, text: Value<'a>) -> Result<'a, IpAddr> {
    parse_ip(text.str()?).map_err(|why| runtime.error(why))
}

fn cidr<'a>(runtime: &Runtime<'a>, text: Value<'a>) -> Result<'a, Cidr> {
    parse_cidr(text.str()?).map_err(|why| runtime.error(format_args!("{CIDR_PREAMBLE}: {why}")))
}

fn is_link_local_multicast(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => matches!(address.octets(), [224, 0, 0, _]),
        IpAddr::V6(address) => address.segments()[0] & 0xff0f == 0xff02,
    }
}

fn is_link_local_unicast(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => address.is_link_local(),
        IpAddr::V6(address) => address.is_unicast_link_local(),
    }
}

fn is_global_unicast(address: IpAddr) -> bool {
    let special = address.is_unspecified() || address.is_loopback() || address.is_multicast();
    !(special || address == Ipv4Addr::BROADCAST || is_link_local_unicast(address))
}

fn mask(address: IpAddr, bits: u8) -> IpAddr {
    match address {
        IpAddr::V4(address) => {
            Ipv4Addr::from_bits(address.to_bits() & !u32::MAX.unbounded_shr(bits.into())).into()
        }
        IpAddr::V6(address) => {
            Ipv6Addr::from_bits(address.to_bits() & !u128::MAX.unbounded_shr(bits.into())).into()
        }
    }
}

impl Cidr {
    fn contains(self, address: IpAddr) -> bool {
        mask(address, self.bits) == mask(self.address, self.bits)
    }
}

fn parse_ip(text: &str) -> Parsed<IpAddr> {
    let quoted = Quoted(text);
    let address = parse_address(text).map_err(|why| {
        format!("IP Address {quoted} parse error during conversion from string: {why}")
    })?;
    if text.contains('%') {
        return Err(format!("IP address {quoted} with zone value is not allowed"));
    }
    unmapped(address, text)
}

fn unmapped(address: IpAddr, text: &str) -> Parsed<IpAddr> {
    if address.to_canonical() != address {
        return Err(format!("IPv4-mapped IPv6 address {} is not allowed", Quoted(text)));
    }
    Ok(address)
}

fn parse_cidr(text: &str) -> Parsed<Cidr> {
    let parse = || -> Parsed<Cidr> {
        let (written, digits) = text.rsplit_once('/').ok_or("no '/'")?;
        let address = parse_address(written)?;
        if written.contains('%') {
            return Err("IPv6 zones cannot be present in a prefix".into());
        }
        let bits = digits.parse::<u64>().ok().filter(|bits| bits.to_string() == digits);
        let bits = bits.ok_or_else(|| format!("bad bits after slash: {}", Quoted(digits)))?;
        if bits > if address.is_ipv4() { 32 } else { 128 } {
            return Err("prefix length out of range".into());
        }
        Ok(Cidr { address, bits: bits as u8 })
    };
    let range = parse()
        .map_err(|why| format!("{CIDR_PREAMBLE}: netip.ParsePrefix({}): {why}", Quoted(text)))?;
    unmapped(range.address, text).map(|_| range)
}

/// An address, with an IPv6 zone or without. An error is in Go's words.
pub(super) fn parse_address(text: &str) -> Parsed<IpAddr> {
    let zoned =
        text.split_once('%').filter(|(address, zone)| address.contains(':') && !zone.is_empty());
    let address = zoned.map_or(text, |(address, _)| address);
    address.parse().map_err(|_| {
        let why = match text.chars().find(|c| matches!(c, '.' | ':' | '%')) {
            Some('.') => ipv4_fault(text),
            Some(':') if address.ends_with('%') => "zone must be a non-empty string".into(),
            Some(':') => ipv6_fault(address),
            Some(_) => "missing IPv6 address".into(),
            None => "unable to parse IP".into(),
        };
        format!("ParseAddr({}): {why}", Quoted(text))
    })
}

fn at(why: &str, rest: &str) -> String {
    format!("{why} (at {})", Quoted(rest))
}

/// The first thing wrong with an IPv4 address.
fn ipv4_fault(text: &str) -> String {
    let mut rest = text;
    for field in 1.. {
        let (digits, after) =
            rest.split_at(rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(rest.len()));
        match after.strip_prefix('.') {
            _ if digits.len() > 1 && digits.starts_with('0') => {
                return "IPv4 field has octet with leading zero".into();
            }
            _ if !digits.is_empty() && digits.parse::<u8>().is_err() => {
                return "IPv4 field has value >255".into();
            }
            None if after.is_empty() => break,
            None => return at("unexpected character", after),
            Some(next) if digits.is_empty() || next.is_empty() => {
                return at("IPv4 field must have at least one digit", after);
            }
            Some(_) if field == 4 => return "IPv4 address too long".into(),
            Some(next) => rest = next,
        }
    }
    "IPv4 address too short".into()
}

/// The first thing wrong with an IPv6 address.
fn ipv6_fault(text: &str) -> String {
    let mut elided = text.starts_with("::");
    let mut rest = text.strip_prefix("::").unwrap_or(text);
    for field in 1..=8 {
        let (digits, after) =
            rest.split_at(rest.find(|c: char| !c.is_ascii_hexdigit()).unwrap_or(rest.len()));
        rest = match after.strip_prefix(':') {
            _ if digits.len() > 4 => return at("each group must have 4 or less digits", rest),
            _ if digits.is_empty() => {
                return at("each colon-separated field must have at least one digit", rest);
            }
            None if after.starts_with('.') && rest.parse::<Ipv4Addr>().is_err() => {
                return ipv4_fault(rest);
            }
            None if after.starts_with('.') => {
                return at(
                    "embedded IPv4 address must replace the final 2 fields of the address",
                    rest,
                );
            }
            None if after.is_empty() && field < 8 => return "address string too short".into(),
            None if after.is_empty() => "",
            None => return at("unexpected character, want colon", after),
            Some("") => return at("colon must be followed by more characters", after),
            Some(next) if next.starts_with(':') && elided => {
                return at("multiple :: in address", next);
            }
            Some(next) => {
                elided |= next.starts_with(':');
                next.strip_prefix(':').unwrap_or(next)
            }
        };
    }
    match rest {
        "" => "the :: must expand to at least one field of zeros".into(),
        _ => at("trailing garbage after address", rest),
    }
}
