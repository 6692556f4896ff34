//! Functions on address ranges.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::IpNet;

use super::Parameter::{Integer, Numbers, Rest, Text};
use super::{Arguments, Definition, INPUT, Outcome};

pub(super) const ALL: &[Definition] = &[
    ("cidrcontains", &[INPUT, Text("contained")], contains),
    ("cidrhost", &[INPUT, Integer("host")], host),
    ("cidrnetmask", &[INPUT], |a| Ok(range(a)?.netmask().to_string().into())),
    ("cidrsubnet", &[INPUT, Integer("newbits"), Integer("netnum")], subnet),
    ("cidrsubnets", &[INPUT, Rest(&Numbers("newbits"))], subnets),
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

fn contains(arguments: &Arguments) -> Outcome {
    let (range, text) = (range(arguments)?, arguments.text("contained"));
    let inner = text.parse::<IpNet>().or_else(|_| text.parse::<IpAddr>().map(IpNet::from)).ok();
    let inner = inner.filter(|it| it.max_prefix_len() == range.max_prefix_len());
    Ok(range
        .contains(&inner.ok_or("`contained` is not an address or a range of that family")?)
        .into())
}

/// Each subnet starts at the first place after the last one at which its size fits.
fn subnets(arguments: &Arguments) -> Outcome {
    let range = range(arguments)?;
    let (room, mut free) = (range.max_prefix_len() - range.prefix_len(), Some(0_u128));
    let mut next = |bits: &cairn_engine::value::Value| {
        let bits =
            u8::try_from(bits.as_number()?.as_i64()?).ok().filter(|it| (1..=room).contains(it))?;
        let size = 1_u128 << (room - bits);
        let start = free?.checked_next_multiple_of(size).filter(|it| *it <= largest(room))?;
        free = start.checked_add(size);
        Some(format!("{}/{}", address(range, start), range.prefix_len() + bits).into())
    };
    super::list(
        arguments
            .list("newbits")
            .iter()
            .map(&mut next)
            .collect::<Option<Vec<_>>>()
            .ok_or("the range has no room for these subnets")?,
    )
}
