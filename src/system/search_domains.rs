//! The machine's DNS search domains. A name under one may be an intranet's.

use crate::cache::{Cache, LONG_TTL};

#[derive(Default)]
pub struct SearchDomains {
    /// A file that is being rewritten may show only some of them.
    seen: Cache<String, ()>,
    #[cfg(target_os = "macos")]
    scoped: Cache<(), Option<String>>,
}

impl SearchDomains {
    /// `None` if the domains could not be read, and `name` is under none that was seen earlier.
    pub async fn contain(&self, listed: Option<String>, name: &str) -> Option<bool> {
        let lists = [listed, self.read_scoped().await];
        for word in lists.iter().flatten().flat_map(|list| list.split([' ', '\t', '\n', ','])) {
            let domain = word.trim_matches('.');
            if domain.contains('.') {
                self.seen.insert(domain.to_ascii_lowercase(), (), LONG_TTL);
            }
        }
        let mut domains = std::iter::successors(Some(name), |name| Some(name.split_once('.')?.1));
        let is_covered = domains.any(|domain| self.seen.get(&domain.into()).is_some());
        (is_covered || lists.iter().all(Option::is_some)).then_some(is_covered)
    }

    /// `resolv.conf` shows only the primary service. A VPN's domains appear in `scutil --dns` alone.
    #[cfg(target_os = "macos")]
    async fn read_scoped(&self) -> Option<String> {
        const LIFETIME: std::time::Duration = std::time::Duration::from_secs(10);
        let read = || parse_domain_lines(&super::command::read_output("/usr/sbin/scutil", &["--dns"])?);
        self.scoped.get_or_load((), || async move { (super::threads::run_local(read).await, LIFETIME) }).await?
    }

    #[cfg(not(target_os = "macos"))]
    async fn read_scoped(&self) -> Option<String> {
        Some(String::new())
    }
}

/// The domains in `resolv.conf` (`search a b`) or in the output of `scutil --dns` (`search domain[0] : a`). A text
/// without a `nameserver` line is half written.
#[cfg(unix)]
pub(super) fn parse_domain_lines(text: &str) -> Option<String> {
    let lines = || text.lines().filter_map(|line| line.trim_start().split(['#', ';']).next());
    let listed = lines().filter(|line| line.starts_with("search") || line.starts_with("domain"));
    lines().any(|line| line.starts_with("nameserver")).then(|| listed.collect::<Vec<_>>().join(" "))
}

#[cfg(unix)]
pub(super) fn read_configured() -> Option<String> {
    let listed = parse_domain_lines(&String::from_utf8_lossy(&std::fs::read("/etc/resolv.conf").ok()?))?;
    // With no `search` line, the C library searches the host name's domain.
    let hostname = dns_lookup::get_hostname().ok()?;
    let own_domain = hostname.split_once('.').map_or("", |(_, domain)| domain);
    Some(format!("{listed} {own_domain} {}", std::env::var("LOCALDOMAIN").unwrap_or_default()))
}

/// The search lists, the primary suffix, each adapter's suffix and a VPN's NRPT rules, however they were set.
#[cfg(windows)]
pub(super) fn read_configured() -> Option<String> {
    use windows_registry::{LOCAL_MACHINE, Result};

    /// An absent key or value is an empty list. Any other failure leaves the domains unknown.
    fn allow_absent<T>(read: Result<T>) -> Option<Option<T>> {
        const FILE_NOT_FOUND: u32 = 0x8007_0002;
        match read {
            Err(error) if error.code().0 as u32 != FILE_NOT_FOUND => None,
            read => Some(read.ok()),
        }
    }

    let mut keys = Vec::new();
    for policy in [r"Windows NT\DNSClient", r"System\DNSClient"] {
        keys.extend(allow_absent(LOCAL_MACHINE.open(format!(r"SOFTWARE\Policies\Microsoft\{policy}")))?);
    }
    for service in ["Tcpip", "Tcpip6"] {
        let parameters = format!(r"SYSTEM\CurrentControlSet\Services\{service}\Parameters");
        keys.extend(allow_absent(LOCAL_MACHINE.open(&parameters))?);
        if let Some(adapters) = allow_absent(LOCAL_MACHINE.open(format!(r"{parameters}\Interfaces")))? {
            for adapter in adapters.keys().ok()? {
                keys.extend(allow_absent(adapters.open(adapter))?);
            }
        }
    }
    let texts = ["SearchList", "DhcpDomainSearchList", "Domain", "DhcpDomain", "PrimaryDnsSuffix", "AdapterDomainName"];
    let mut found = Vec::new();
    for key in keys {
        for name in texts {
            found.extend(allow_absent(key.get_value(name))?.and_then(|value| String::try_from(value).ok()));
        }
        found.extend(
            allow_absent(key.get_value("Dhcpv6DomainSearchList"))?.iter().flat_map(|option| parse_dhcpv6_names(option)),
        );
    }
    for table in
        [r"SYSTEM\CurrentControlSet\Services\Dnscache\Parameters", r"SOFTWARE\Policies\Microsoft\Windows NT\DNSClient"]
    {
        let Some(rules) = allow_absent(LOCAL_MACHINE.open(format!(r"{table}\DnsPolicyConfig")))? else { continue };
        for rule in rules.keys().ok()? {
            let names = allow_absent(rules.open(rule).and_then(|rule| rule.get_multi_string("Name")))?;
            found.extend(names.into_iter().flatten());
        }
    }
    Some(found.join(" "))
}

/// DHCPv6's search list option holds names in DNS wire format (RFC 3646).
#[cfg(any(windows, test))]
pub(super) fn parse_dhcpv6_names(option: &[u8]) -> impl Iterator<Item = String> {
    use hickory_resolver::proto::{
        rr::Name,
        serialize::binary::{BinDecodable, BinDecoder},
    };

    let mut decoder = BinDecoder::new(option);
    std::iter::from_fn(move || Name::read(&mut decoder).ok()).map(|name| name.to_ascii())
}
