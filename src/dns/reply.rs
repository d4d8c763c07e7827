//! Reads a resolver's replies for A and AAAA into one answer.

use std::{net::IpAddr, time::Duration};

use hickory_resolver::{
    net::NetError,
    proto::{
        op::{Message, MessageType, Query, ResponseCode},
        rr::RData,
    },
};

use crate::{
    messages::excerpt,
    policy::{
        address::{self, Class},
        facts::Answer,
    },
};

const MAX_CNAME_CHAIN: usize = 16;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    Timeout,
    Connection(String),
    /// The HTTP proxy's status for a tunnel.
    Proxy(u16),
    /// The proxy answered instead of the resolver.
    Hijacked,
    /// The resolver works, but has no answer for this name.
    Dns(ResponseCode),
    Unusable(String),
}

impl Failure {
    pub fn connection(cause: impl ToString) -> Self {
        Self::Connection(excerpt(&cause.to_string()))
    }

    pub fn is_response(&self) -> bool {
        matches!(self, Self::Dns(_) | Self::Unusable(_))
    }
}

impl From<NetError> for Failure {
    fn from(error: NetError) -> Self {
        let cause = || excerpt(&error.to_string());
        match &error {
            NetError::Timeout => Self::Timeout,
            NetError::Proto(_) => Self::Unusable(cause()),
            _ => Self::Connection(cause()),
        }
    }
}

/// The reply for one family.
#[derive(Clone, Debug)]
pub struct Reply {
    pub addresses: Vec<IpAddr>,
    pub name_exists: bool,
    pub ttl: u32,
}

impl Reply {
    pub fn parse(query: &Query, message: &Message) -> Result<Self, Failure> {
        let unusable = |cause: &str| Err(Failure::Unusable(cause.into()));
        let code = message.metadata.response_code;
        if !matches!(code, ResponseCode::NoError | ResponseCode::NXDomain) {
            return Err(Failure::Dns(code));
        }
        if message.metadata.message_type != MessageType::Response || message.queries != std::slice::from_ref(query) {
            return unusable("it answers another question");
        }
        if message.metadata.truncation {
            return unusable("it is truncated");
        }
        let mut owner = &query.name;
        for aliases in 0.. {
            let alias = message.answers.iter().find_map(|record| match &record.data {
                RData::CNAME(target) if record.name == *owner => Some(&target.0),
                _ => None,
            });
            match alias {
                Some(_) if aliases == MAX_CNAME_CHAIN => return unusable("its aliases loop"),
                Some(target) => owner = target,
                None => break,
            }
        }
        let mut addresses = Vec::new();
        for record in &message.answers {
            match record.data.ip_addr() {
                Some(_) if record.name != *owner => return unusable("it holds another name's address"),
                address => addresses.extend(address),
            }
        }
        let negative_ttls = message.authorities.iter().filter_map(|record| match &record.data {
            RData::SOA(soa) => Some(soa.minimum.min(record.ttl)),
            _ => None,
        });
        let ttl = message.answers.iter().map(|record| record.ttl).chain(negative_ttls).min();
        Ok(Self { addresses, name_exists: code == ResponseCode::NoError, ttl: ttl.unwrap_or(u32::MAX) })
    }

    pub fn first_address(&self) -> Option<IpAddr> {
        self.addresses.iter().copied().find(|address| !address::is_bogon(*address))
    }
}

pub type Classify = dyn Fn(IpAddr) -> Class + Send + Sync;

/// `classify` is given for transports that a proxy can answer instead of the resolver.
pub fn combine_replies(
    families: [Result<Reply, Failure>; 2],
    classify: Option<&Classify>,
) -> Result<(Answer, Duration), Failure> {
    let replies = || families.iter().flatten();
    let addresses: Vec<_> = replies().flat_map(|reply| reply.addresses.iter().copied()).collect();
    if let Some(classify) = classify {
        let classes = || addresses.iter().filter(|address| !address::is_bogon(**address)).map(|a| classify(*a));
        // A private address still counts: `fallbackToFakeIp` must never override one.
        if classes().any(|class| class == Class::Fake) && !classes().any(|class| matches!(class, Class::Blocked(_))) {
            return Err(Failure::Hijacked);
        }
    }
    let ttl = Duration::from_secs(replies().map(|reply| reply.ttl).min().unwrap_or(0).into());
    let failure =
        families.iter().filter_map(|family| family.as_ref().err()).max_by_key(|failure| failure.is_response());
    let answer = if !addresses.is_empty() {
        // Some servers say NXDOMAIN for a family that they lack (RFC 4074), which counts as that family failing.
        Answer::Addresses { addresses, complete: failure.is_none() && replies().all(|reply| reply.name_exists) }
    } else if replies().any(|reply| !reply.name_exists) {
        Answer::NoSuchName
    } else if let Some(failure) = failure {
        let is_partial = *failure == Failure::Timeout && replies().next().is_some();
        return Err(if is_partial { Failure::Unusable("one family got no reply".into()) } else { failure.clone() });
    } else {
        Answer::NoAddress
    };
    Ok((answer, ttl))
}
