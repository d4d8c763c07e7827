//! The label and the hint of each setting.

use super::LocalizedText;
use crate::policy::request::Mode;

/// The key itself, if it is no setting.
pub fn get_label(key: &str) -> LocalizedText {
    match key {
        "allowHosts" => text!("Allowed hosts", "允许的主机"),
        "askUser" => text!("Ask me in the chat", "在对话中询问我"),
        "mode" => text!("Mode", "模式"),
        "privateHosts" => text!("Private hosts", "内网主机"),
        "ipv4Ranges" => text!("fake-IP IPv4 ranges", "fake-IP IPv4 网段"),
        "ipv6Ranges" => text!("fake-IP IPv6 ranges", "fake-IP IPv6 网段"),
        "allowCidrs" => text!("Further fake-IP ranges", "其他 fake-IP 网段"),
        "resolvers" => text!("DNS servers", "DNS 服务器"),
        "fallbackResolvers" => text!("Fallback DNS servers", "备用 DNS 服务器"),
        "fallbackToFakeIp" => {
            text!("Fetch unverified when no DNS server responds", "DNS 服务器全部无响应时不经验证直接抓取")
        }
        "processLookup" => text!("Give real addresses to all of DSH", "为整个 DSH 提供真实 IP"),
        "log" => text!("Log each decision", "记录每次判定"),
        "maxResponseBytes" => text!("Largest response, in bytes", "响应大小上限（字节）"),
        "maxBodyChars" => text!("Longest page text, in characters", "正文长度上限（字符）"),
        "timeoutMs" => text!("Timeout, in milliseconds", "超时（毫秒）"),
        "maxRedirects" => text!("Most redirects", "重定向次数上限"),
        _ => text!("{key}", "{key}"),
    }
}

pub fn get_hint(key: &str) -> LocalizedText {
    match key {
        "allowHosts" => text!(
            "Devices on your own network that the model may read: a URL, localhost:3000-3999, +.corp.example.com or 192.168.1.0/24.",
            "允许模型读取的本机或内网服务：可填写网址、localhost:3000-3999、+.corp.example.com 或 192.168.1.0/24。"
        ),
        "askUser" => text!(
            "Before a private host is refused, you can allow it for this turn or always.",
            "拒绝内网主机之前先询问你，可选择仅本轮允许或始终允许。"
        ),
        "mode" => text!(
            "Every mode refuses localhost, private addresses and names such as router.lan.",
            "任何模式都会拒绝 localhost、内网 IP 以及 router.lan 这类域名。"
        ),
        "privateHosts" => text!(
            "Your own domains and ranges, which the model may not read. A domain includes its subdomains.",
            "你自己的域名和网段，模型不能读取。域名包含其全部子域名。"
        ),
        "ipv4Ranges" => text!(
            "Your proxy's fake-ip-range, one on each line. A range that is not listed is detected.",
            "即代理的 fake-ip-range，每行一个。未列出的网段会被自动识别。"
        ),
        "ipv6Ranges" => text!("One on each line.", "每行一个。"),
        "allowCidrs" => text!("IPv4 or IPv6, added to the ranges above.", "IPv4 或 IPv6 均可，追加到上面的网段。"),
        "resolvers" => text!(
            "Asked in order for a site's real address: https://, tls://, tcp://, udp:// or an address.",
            "用于查询网站的真实 IP，按顺序使用：https://、tls://、tcp://、udp:// 或 IP 地址。"
        ),
        "fallbackResolvers" => text!(
            "Asked only when all the DNS servers above fail. If you set your own, there are none by default.",
            "仅在上面的 DNS 服务器全部失败时使用。自行设置了 DNS 服务器时，默认没有备用。"
        ),
        "fallbackToFakeIp" => text!("Never overrides a DNS server's answer.", "不会推翻 DNS 服务器已给出的结果。"),
        "processLookup" => text!(
            "Other plugins’ DNS lookups get real addresses in place of fake IPs.",
            "其他插件的 DNS 查询也会得到真实 IP，而不是 fake-IP。"
        ),
        "log" => text!(
            "Prints the host, the port and the outcome to DSH’s terminal.",
            "将主机、端口和结果输出到 DSH 的终端。"
        ),
        "maxResponseBytes" | "maxBodyChars" | "timeoutMs" | "maxRedirects" => {
            text!("Leave it empty for DSH’s own limit.", "留空则沿用 DSH 的设置。")
        }
        _ => text!("This is no setting of the plugin.", "这不是本插件的配置项。"),
    }
}

pub fn describe_mode(mode: Mode) -> LocalizedText {
    match mode {
        Mode::Auto => text!(
            "Works like real-ip, and asks you once which of the next two fits.",
            "效果同 real-ip，并会询问你一次，以便在下面两项中选择。"
        ),
        Mode::Hostname => text!(
            "https follows your routing rules, and is faster. Add your own domains to Private hosts.",
            "https 遵循你的分流规则，速度更快。自己的域名请加入“内网主机”。"
        ),
        Mode::RealIp => text!(
            "The safest: connects to the real address. Routing rules that match a domain may not apply.",
            "最安全：按真实 IP 连接。按域名匹配的分流规则可能不生效。"
        ),
        Mode::TrustProxy => text!(
            "Verifies no name, so a public name that points to your network is fetched.",
            "不验证域名，指向内网的公网域名也会被抓取。"
        ),
    }
}
