//! Every setting, declared once. Parsing, normalized values and the form follow from this list.

use serde_json::{Value, json};

use super::{
    host_entry::PrivateHost,
    range::{AnyRange, Ipv4Range, Ipv6Range},
    resolver::Resolver,
    value::{Kind, Limit, Row, Setting},
};
use crate::{
    messages::{LocalizedText, config as messages},
    policy::{entry::HostEntry, request::Mode},
};

pub const ALLOW_HOSTS: &str = "allowHosts";
pub const PRIVATE_HOSTS: &str = "privateHosts";

pub struct Key {
    pub name: &'static str,
    pub kind: Kind,
    pub is_basic: bool,
    pub get_default: fn() -> Value,
    pub parse: fn(&mut Config, &Value) -> Vec<Row>,
    pub normalize: fn(&Config) -> Value,
    pub security_warning: fn(&Config) -> Option<LocalizedText>,
}

macro_rules! settings {
    ($($section:ident $name:literal => $field:ident: $type:ty = $default:tt $(, if on $warning:expr)?;)*) => {
        #[derive(Clone, Debug)]
        pub struct Config {
            $(pub $field: $type,)*
        }

        impl Config {
            /// The value of each key when the user's can't be parsed.
            pub(super) fn strictest() -> Self {
                Self { $($field: Setting::strictest(),)* }
            }
        }

        pub const KEYS: &[Key] = &[$(Key {
            name: $name,
            kind: <$type>::KIND,
            is_basic: $section,
            get_default: || json!($default),
            parse: |config, value| config.$field.parse(value),
            normalize: |config| config.$field.normalize(),
            security_warning: |config| config.$field.security_warning()$(.or(config.$field.then($warning)))?,
        },)*];
    };
}

const BASIC: bool = true;
const ADVANCED: bool = false;

settings! {
    BASIC "allowHosts" => allow_hosts: Vec<HostEntry> = [];
    BASIC "askUser" => ask_user: bool = true;
    BASIC "mode" => mode: Mode = "auto";
    BASIC "privateHosts" => private_hosts: Vec<PrivateHost> = [];
    ADVANCED "ipv4Ranges" => ipv4_ranges: Vec<Ipv4Range> =
        ["198.18.0.0/15", "28.0.0.0/8", "11.0.0.0/8", "240.0.0.0/4", "6.6.0.0/16"];
    ADVANCED "ipv6Ranges" => ipv6_ranges: Vec<Ipv6Range> =
        ["2001:2::/48", "fdfe:dcba:9876::/48", "fc00::/18", "fd00:6152::/32", "3ffe::/16"];
    ADVANCED "allowCidrs" => allow_cidrs: Vec<AnyRange> = [];
    ADVANCED "resolvers" => resolvers: Vec<Resolver> =
        ["https://cloudflare-dns.com@1.1.1.1/dns-query", "https://dns.google/dns-query"];
    ADVANCED "fallbackResolvers" => fallback_resolvers: Vec<Resolver> =
        ["https://dns.alidns.com@223.5.5.5/dns-query", "https://doh.pub/dns-query"];
    ADVANCED "fallbackToFakeIp" => fallback_to_fake_ip: bool = false, if on messages::unverified_fallback;
    ADVANCED "processLookup" => process_lookup: bool = false;
    ADVANCED "log" => log: bool = false;
    ADVANCED "maxResponseBytes" => max_response_bytes: Limit<1> = null;
    ADVANCED "maxBodyChars" => max_body_chars: Limit<1> = null;
    ADVANCED "timeoutMs" => timeout_ms: Limit<1> = null;
    ADVANCED "maxRedirects" => max_redirects: Limit<0> = null;
}

impl Key {
    pub fn find(name: &str) -> Option<&'static Self> {
        KEYS.iter().find(|key| key.name == name)
    }

    /// Returns the key that `name` is, or is probably a typo of.
    pub fn find_similar(name: &str) -> Option<&'static Self> {
        KEYS.iter().filter(|key| is_similar(name, key.name)).min_by_key(|key| measure_distance(name, key.name))
    }

    /// Returns `value` as the form shows it: normalized, or as typed where it has an error.
    pub fn parse_rows(&self, value: &Value) -> Vec<Row> {
        (self.parse)(&mut Config::strictest(), value)
    }

    pub fn list_rows(&self, value: &Value) -> Vec<String> {
        self.parse_rows(value).into_iter().map(|row| row.text).collect()
    }
}

/// Whether `typed` is `expected`, or probably a typo of it.
pub fn is_similar(typed: &str, expected: &str) -> bool {
    measure_distance(typed, expected) <= expected.len().div_ceil(5)
}

/// The edit distance, ignoring case and punctuation.
fn measure_distance(a: &str, b: &str) -> usize {
    let fold =
        |name: &str| name.chars().take(64).filter(char::is_ascii_alphanumeric).collect::<String>().to_lowercase();
    strsim::osa_distance(&fold(a), &fold(b))
}
