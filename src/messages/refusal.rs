//! Refusals, for the model and for the user.

use super::{LocalizedText, excerpt};
use crate::policy::{address::Reason, refusal::Refusal};

/// For the model and for programs. It reveals no address that the URL did not contain.
pub fn explain_to_caller(refusal: Refusal, hostname: &str) -> String {
    const PRIVATE: &str = "resolves to a non-public IP address";
    const UNVERIFIED: &str = "could not be verified";
    let cause = match refusal {
        Refusal::InvalidName => "is not a valid DNS name. Check the URL.".into(),
        Refusal::Credentials => "comes with a user name or password, which is not allowed.".into(),
        Refusal::LocalName => format!("{PRIVATE}: it names a device on the local network."),
        Refusal::ListedPrivate => format!("{PRIVATE}: it is listed in privateHosts."),
        Refusal::Blocked(_, Reason::Neighbour) | Refusal::VerifiedBlocked(_, Reason::Neighbour) => {
            "is on the same network as this machine, so it counts as private.".into()
        }
        Refusal::Blocked(_, Reason::Nat64) | Refusal::VerifiedBlocked(_, Reason::Nat64) => {
            "resolves through NAT64 to a non-public IPv4 address.".into()
        }
        Refusal::HostsFile(_) => format!("{PRIVATE}: this machine's hosts file says so."),
        Refusal::Blocked(..) | Refusal::VerifiedBlocked(..) => format!("{PRIVATE}."),
        Refusal::PrivatePeer => format!(
            "{PRIVATE}: the proxy connected to one. Another program's connection can look the same, so try again once."
        ),
        Refusal::DnsFilter => "has no usable address: a DNS filter blocks it, such as an ad blocker.".into(),
        Refusal::InterfacesUnknown => {
            format!("{UNVERIFIED}: this machine's network interfaces can't be listed. Try again.")
        }
        Refusal::Nat64Unknown => "has only IPv6 addresses, which can't be checked for NAT64 while the lookup of \
            ipv4only.arpa fails. Try again, or check the system's DNS."
            .into(),
        Refusal::NoSuchName => "does not exist in public DNS. Check its spelling.".into(),
        Refusal::NoAddress => "has no address in public DNS. Check its spelling.".into(),
        Refusal::NoResolvers => format!("{UNVERIFIED}: the resolvers setting has no valid DNS server."),
        Refusal::ResolversFailed => format!("{UNVERIFIED}: the DNS servers gave no usable answer for it. Try again."),
        Refusal::ResolversUnreachable => {
            format!("{UNVERIFIED}: no DNS server is reachable. Try again, or check the network and the proxy.")
        }
        Refusal::PrimariesUnreachable => format!(
            "{UNVERIFIED}: no DNS server is reachable except the fallback ones, which never receive intranet names."
        ),
        Refusal::ProxyLogin => format!(
            "{UNVERIFIED}: the HTTP proxy requires a user name and password (HTTP 407). They belong in HTTPS_PROXY."
        ),
        Refusal::Unpinnable => format!(
            "{UNVERIFIED}: the HTTP proxy accepts only domain names, and nothing shows that this one is public."
        ),
        Refusal::Disputed => format!("{UNVERIFIED}: only the fallback DNS servers answered, and they disagree."),
    };
    format!("URL hostname \"{}\" {cause}", excerpt(hostname))
}

/// For the user, with the address.
pub fn describe(refusal: Refusal) -> LocalizedText {
    match refusal {
        Refusal::InvalidName => text!("not a valid domain name", "不是有效的域名"),
        Refusal::Credentials => {
            text!("DSH fetches no URL with a user name or password", "DSH 不抓取带用户名或密码的网址")
        }
        Refusal::LocalName => text!("a device on your own network", "本机或局域网内的设备"),
        Refusal::ListedPrivate => describe_address(Reason::Listed),
        Refusal::Blocked(address, reason) => address_not_public(address, describe_address(reason)),
        Refusal::VerifiedBlocked(address, reason) => real_address_not_public(address, describe_address(reason)),
        Refusal::HostsFile(address) => text!(
            "this machine's hosts file points it at {address}, as accelerators and ad blockers do",
            "本机的 hosts 文件将它指向 {address}，通常是加速器或广告拦截工具所为"
        ),
        Refusal::DnsFilter => text!("a DNS filter blocks it, such as an ad blocker", "被 DNS 过滤器（如广告拦截）屏蔽"),
        Refusal::PrivatePeer => text!("your proxy connects it to a private address", "代理将它连接到了内网地址"),
        Refusal::InterfacesUnknown => text!("this machine's network interfaces can't be listed", "无法列出本机的网卡"),
        Refusal::Nat64Unknown => text!("IPv6 only, and NAT64 discovery failed", "仅有 IPv6 地址，且 NAT64 探测失败"),
        Refusal::NoSuchName => {
            text!("the name does not exist in public DNS; check its spelling", "公网上不存在该域名，请检查拼写")
        }
        Refusal::NoAddress => {
            text!("the name has no address in public DNS; check its spelling", "该域名在公网上没有地址，请检查拼写")
        }
        Refusal::NoResolvers => text!("the settings have no valid DNS server", "设置中没有有效的 DNS 服务器"),
        Refusal::ResolversFailed => text!("the DNS servers gave no usable answer", "DNS 服务器没有给出可用的结果"),
        Refusal::ResolversUnreachable => text!("no DNS server is reachable", "无法连接任何 DNS 服务器"),
        Refusal::PrimariesUnreachable => text!(
            "the main DNS servers don't answer, and intranet names are never sent to the fallback ones",
            "主 DNS 服务器没有响应，而内网域名不会发给备用 DNS 服务器"
        ),
        Refusal::ProxyLogin => {
            text!("the HTTP proxy requires a user name and password (407)", "HTTP 代理要求用户名和密码（407）")
        }
        Refusal::Unpinnable => text!(
            "the HTTP proxy accepts only domain names, and nothing shows that this one is public",
            "HTTP 代理只接受域名，而无法确认该域名指向公网"
        ),
        Refusal::Disputed => text!("the fallback DNS servers disagree", "备用 DNS 服务器的结果不一致"),
    }
}

pub fn describe_address(reason: Reason) -> LocalizedText {
    match reason {
        Reason::Unspecified => text!("unspecified", "未指定地址"),
        Reason::Loopback => text!("loopback", "回环地址"),
        Reason::Private => text!("private network", "内网地址"),
        Reason::LinkLocal => text!("link-local", "链路本地地址"),
        Reason::Cgnat => text!("carrier-grade NAT", "运营商级 NAT 地址"),
        Reason::Multicast => text!("multicast", "组播地址"),
        Reason::Reserved => text!("reserved", "保留地址"),
        Reason::OwnInterface => text!("this machine", "本机地址"),
        Reason::Neighbour => text!("on the same network as this machine", "与本机处于同一网段"),
        Reason::CloudMetadata => text!("a cloud's metadata service", "云平台的元数据服务"),
        Reason::Listed => text!("listed in Private hosts", "已列入“内网主机”"),
        Reason::FakeIpRange => text!("inside a fake-IP range", "位于 fake-IP 网段内"),
        Reason::Nat64 => text!("NAT64 to a non-public IPv4 address", "经 NAT64 指向非公网 IPv4 地址"),
    }
}

messages! {
    address_not_public(address, reason) => "{address} is not public ({reason})", "{address} 不是公网地址（{reason}）";
    real_address_not_public(address, reason) =>
        "the real address {address} is not public ({reason})", "真实 IP {address} 不是公网地址（{reason}）";
    located_on_this_machine() => "It is on this machine.", "它位于本机。";
    located_at_literal() => "It is a private address.", "它是内网地址。";
    located_behind_proxy() =>
        "It is private, and only your proxy knows its address.", "它属于内网，只有你的代理知道它的地址。";
    located_at(addresses) => "It is at the private address {addresses}.", "它位于内网地址 {addresses}。";
}
