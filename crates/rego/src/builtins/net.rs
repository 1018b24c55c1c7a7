//! Networks in CIDR notation.

use std::net::IpAddr;

use ipnet::{IpAddrRange, IpNet, Ipv4AddrRange, Ipv6AddrRange};

use super::{ANY, ARRAY, BOOLEAN, Builtin, COLLECTION, SET, STRING, builtin};
use crate::error::{OrUndefined, Result};
use crate::runtime::Runtime;
use crate::value::{Pair, Value};

const STEPS_PER_ADDRESS: usize = 10;

pub(super) const BUILTINS: &[Builtin] = &[
    builtin("net.cidr_is_valid", &[ANY], BOOLEAN, |_, it| Ok(network(it[0]).is_ok().into())),
    builtin("net.cidr_contains", &[STRING; 2], BOOLEAN, |_, it| Ok(contains(it[0], it[1])?.into())),
    builtin("net.cidr_overlap", &[STRING; 2], BOOLEAN, |_, &[outer, inner, ..]| {
        Ok(network(outer)?.contains(&address(inner.str()?)?).into())
    })
    .v0_only(),
    builtin("net.cidr_intersects", &[STRING; 2], BOOLEAN, |_, &[a, b, ..]| {
        let (a, b) = (network(a)?, network(b)?);
        Ok((a.contains(&b) || b.contains(&a)).into())
    }),
    builtin("net.cidr_expand", &[STRING], SET, |rt, &[cidr, ..]| {
        let addresses: IpAddrRange = match network(cidr)? {
            IpNet::V4(net) => Ipv4AddrRange::new(net.network(), net.broadcast()).into(),
            IpNet::V6(net) => Ipv6AddrRange::new(net.network(), net.broadcast()).into(),
        };
        rt.set(rt.collect(addresses.map(|address| rt.string(address.to_string())))?)
    }),
    builtin(
        "net.cidr_contains_matches",
        &[STRING.or(COLLECTION); 2],
        SET,
        |rt, &[outer, inner, ..]| {
            let (mut matches, inner) = (Vec::new(), labelled(rt, inner)?);
            for (outer_key, outer) in labelled(rt, outer)? {
                rt.step(STEPS_PER_ADDRESS * inner.len())?;
                for &(inner_key, inner) in &inner {
                    if contains(outer, inner)? {
                        matches.push(rt.array([outer_key, inner_key])?);
                    }
                }
            }
            rt.set(matches)
        },
    ),
];

fn address(text: &str) -> Result<IpAddr> {
    text.parse().ok().map(|address: IpAddr| address.to_canonical()).or_undefined()
}

fn network(cidr: Value<'_>) -> Result<IpNet> {
    // The standard library refuses leading zeros, as Go does, and ipnet does not.
    let (base, length) = cidr.str()?.split_once('/').or_undefined()?;
    let length = length.parse().ok().filter(|_| !length.starts_with('+')).or_undefined()?;
    IpNet::new(base.parse().ok().or_undefined()?, length).ok().or_undefined()
}

/// `inner` is an address or a network.
fn contains(outer: Value<'_>, inner: Value<'_>) -> Result<bool> {
    let inner = address(inner.str()?).map(IpNet::from).or_else(|_| network(inner))?;
    Ok(network(outer)?.contains(&inner))
}

/// Each address with its key. An address may be the first item of an array.
fn labelled<'a>(runtime: &Runtime<'a>, all: Value<'a>) -> Result<Vec<Pair<'a>>> {
    if all.is(STRING) {
        return Ok(vec![(all, all)]);
    }
    let unwrapped = |value: Value<'a>| value.item(0).filter(|_| value.is(ARRAY)).unwrap_or(value);
    Ok(runtime.pairs(all)?.iter().map(|&(key, value)| (key, unwrapped(value))).collect())
}
