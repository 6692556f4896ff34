//! Functions on address ranges.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::IpNet;

use super::Parameter::Integer;
use super::{Arguments, Definition, INPUT, Outcome};

pub(super) const ALL: &[Definition] = &[
    ("cidrhost", &[INPUT, Integer("host")], host),
    ("cidrnetmask", &[INPUT], |a| Ok(range(a)?.netmask().to_string().into())),
    ("cidrsubnet", &[INPUT, Integer("newbits"), Integer("netnum")], subnet),
];

fn range(arguments: &Arguments) -> Result<IpNet, String> {
    arguments.input().parse().map_err(|_| "`input` is not a range such as 10.0.0.0/16".to_owned())
}

/// The largest number that `bits` bits hold.
fn largest(bits: u8) -> u128 {
    u128::MAX.checked_shr(128 - u32::from(bits)).unwrap_or(0)
}

/// The address `offset` places into a range that has room for it.
fn address(range: IpNet, offset: u128) -> IpAddr {
    match range.network() {
        IpAddr::V4(first) => Ipv4Addr::from_bits(first.to_bits() | offset as u32).into(),
        IpAddr::V6(first) => Ipv6Addr::from_bits(first.to_bits() | offset).into(),
    }
}

/// A negative number counts from the end.
fn host(arguments: &Arguments) -> Outcome {
    let range = range(arguments)?;
    let last = largest(range.max_prefix_len() - range.prefix_len());
    let offset = arguments.integer("host").and_then(|host| match u128::try_from(host) {
        Ok(offset) => Some(offset).filter(|offset| *offset <= last),
        Err(_) => last.checked_sub(u128::from(host.unsigned_abs()) - 1),
    });
    Ok(address(range, offset.ok_or("the range has no such host")?).to_string().into())
}

fn subnet(arguments: &Arguments) -> Outcome {
    let range = range(arguments)?;
    let room = range.max_prefix_len() - range.prefix_len();
    let bits = arguments.integer("newbits").and_then(|bits| u8::try_from(bits).ok());
    let bits = bits.filter(|bits| *bits <= room).ok_or("the range has no room for `newbits`")?;
    let number = arguments.integer("netnum").and_then(|number| u128::try_from(number).ok());
    let number =
        number.filter(|n| *n <= largest(bits)).ok_or("`netnum` does not fit in `newbits`")?;
    let offset = number.checked_shl(u32::from(room - bits)).unwrap_or(0);
    Ok(format!("{}/{}", address(range, offset), range.prefix_len() + bits).into())
}
