//! Errors and warnings about the settings and their file.

messages! {
    about_entry(entry, cause) => "\"{entry}\" {cause}", "“{entry}”{cause}";
    wrong_value(value, expected) => "{value} is not {expected}", "{value} 无效，应为：{expected}";
    unexpected_map(expected) =>
        "holds a map, not {expected}; in YAML, quote an entry that has a colon before a space",
        "含有映射，应为：{expected}。在 YAML 中，冒号后带空格的条目需要加引号";
    computed_value() => "is computed by !!js, which only DSH can do", "由 !!js 计算，只有 DSH 能求值";
    expected_map() => "a map of settings; it must be a plain object", "键值映射（必须是普通对象）";
    expected_list() => "a list of strings", "字符串列表";
    expected_string() => "a string", "字符串";
    expected_mode() => "auto, hostname, real-ip or trust-proxy", "auto、hostname、real-ip 或 trust-proxy";
    expected_boolean() => "true or false", "true 或 false";
    expected_integer(min, max) => "a whole number from {min} to {max}", "{min} 到 {max} 之间的整数";
    list_too_long() => "is too long: the limit is 4,096 entries and 1 MiB", "过长：最多 4,096 项、1 MiB";
    misspelt_key(key) => "is not a setting; did you mean {key}?", "不是有效的配置项，是否应为 {key}？";
    swallowed_key(key) =>
        "contains the key {key}; put \"{key}:\" on a line of its own, level with the other keys",
        "含有配置项 {key}；请将“{key}:”单独写在一行，并与其他配置项对齐";
    unknown_key(keys) => "is not a setting; the keys are {keys}", "不是有效的配置项，可用的有 {keys}";

    invalid_host() => "is not a name, *.suffix, address, range or URL", "不是域名、*.后缀、IP 地址、网段或网址";
    invalid_url() => "is not an http or https URL with a valid host and port", "不是主机和端口均有效的 http 或 https 网址";
    path_without_port() =>
        "has a path but no port; put http:// or https:// in front", "带有路径却没有端口，请在前面加上 http:// 或 https://";
    rule_set() => "is a proxy's rule set; list the hosts themselves", "是代理的规则集，请直接列出主机";
    has_other_words(entries) =>
        "has words that would each become a host. Type only the host: {entries}",
        "含有其他文字，每个词都会被当作主机。请只填写主机：{entries}";
    has_no_clear_host() =>
        "has words that would each become a host. Type one host on each line, and start a note with #",
        "含有其他文字，每个词都会被当作主机。请每行填写一个主机，备注以 # 开头";
    url_or_list() =>
        "may be one URL or several hosts; put a space after each comma, or leave the URL's path out",
        "既可能是一个网址，也可能是多个主机；请在逗号后加空格，或去掉网址的路径";
    host_bits(range) =>
        "has host bits set, so it reads as all of {range}; write that, or correct the prefix length",
        "的主机位不为零，会被当作整个 {range}；请照此填写，或更正前缀长度";
    invalid_port() => "needs a port from 1 to 65535", "的端口必须在 1 到 65535 之间";
    reversed_ports() => "needs the lower port first", "的端口范围应从小到大";

    invalid_range() => "is not an IP address or a range such as 198.18.0.0/15", "不是 IP 地址，也不是 198.18.0.0/15 这样的网段";
    invalid_prefix_length(max) => "needs a prefix length from 0 to {max}", "的前缀长度必须在 0 到 {max} 之间";
    range_notation(ranges) =>
        "does not read as a range; write it with a prefix length: {ranges}", "不会被当作网段，请改用前缀长度的写法：{ranges}";
    forbidden_overlap(range, reason) =>
        "overlaps {range} ({reason}), which can never be a fake-IP range", "与 {range}（{reason}）重叠，不能作为 fake-IP 网段";
    mapped_range() => "covers IPv4-mapped addresses; give the IPv4 range", "包含 IPv4 映射地址，请改填 IPv4 网段";
    belongs_in_ipv6() => "is IPv6 and belongs in ipv6Ranges", "是 IPv6，应填入 IPv6 网段";
    belongs_in_ipv4() => "is IPv4 and belongs in ipv4Ranges", "是 IPv4，应填入 IPv4 网段";

    invalid_resolver() =>
        "is not a DNS server: use https://name/path, https://name@address/path, tls://, tcp://, udp:// or an address",
        "不是有效的 DNS 服务器：请使用 https://域名/路径、https://域名@地址/路径、tls://、tcp://、udp:// 或 IP 地址";
    certificate_name_missing(address) =>
        "needs the name on its certificate, as in name@[{address}]", "需要证书上的域名，例如 域名@[{address}]";
    no_resolver() => "needs at least one DNS server", "至少需要一个 DNS 服务器";

    security_warning(effect) => "Weakens the protection: {effect}", "会削弱防护：{effect}";
    hosts_readable() => "the model can read whatever these hosts serve.", "模型可以读取这些主机上的任何内容。";
    lan_as_fake(range) => "real LAN hosts in {range} would be taken for fake IPs.", "{range} 内真实的局域网主机会被当作 fake-IP。";
    forgeable(resolver) => "answers from {resolver} can be forged on the way.", "{resolver} 的结果可能在途中被伪造。";
    proxy_trusted() => "a public name that points to your network is fetched.", "指向内网的公网域名也会被抓取。";
    unverified_fallback() => "with no DNS server reachable, names go unverified.", "DNS 服务器全部不可达时不再验证域名。";

    wide_entry(entry) => "{entry} opens very many hosts, private ones included.", "{entry} 会放行大量主机，其中包括内网主机。";
    overridden_entry(entry, allowed) =>
        "{entry} stays open through the allowed host {allowed}, which takes precedence.",
        "{entry} 仍会被“允许的主机”中的 {allowed} 放行，因为后者优先。";
    covers_fake_range(entry) =>
        "{entry} covers your proxy's fake IPs, so every site would be refused.",
        "{entry} 包含了代理的 fake-IP，所有网站都会被拒绝。";

    at_line(path, line, cause) => "{path}, line {line}: {cause}", "{path} 第 {line} 行：{cause}";
    file_too_large(path) => "{path} is larger than 1 MiB", "{path} 超过了 1 MiB";
    misplaced_key(key) =>
        "{key} is outside the plugin's config. In the row dsh-fakeip-guard, put it under config:, indented by two more spaces.",
        "{key} 不在本插件的 config 之内。请将它放在 dsh-fakeip-guard 条目的 config: 之下，并多缩进两个空格。";
    replaced_config(line) =>
        "DSH ignores these private hosts, because the row on line {line} replaces the whole config. Merge the two rows.",
        "第 {line} 行的条目会替换整个 config，因此 DSH 会忽略这些内网主机。请将两个条目合并。";
    misspelt_row(field, value) =>
        "DSH ignores the row whose {field} is {value}. Write {field}: dsh-fakeip-guard",
        "DSH 会忽略 {field} 为 {value} 的条目。请写成 {field}: dsh-fakeip-guard";
    invalid_yaml(cause, fix) => "invalid YAML ({cause}). {fix}", "YAML 无效（{cause}）。{fix}";
    delete_empty_list(line) => "Delete the [] on line {line}.", "请删除第 {line} 行的 []。";
    quote_entry() =>
        "Put quotes around an entry that starts with * or [, as in \"*.corp.lan\".",
        "以 * 或 [ 开头的条目需要加引号，例如 \"*.corp.lan\"。";
    replace_tabs() => "Indent with spaces, not tabs.", "请用空格缩进，不要用制表符。";
    check_syntax() =>
        "Check the indentation, colons and quotes on this line and the one before it.",
        "请检查该行及上一行的缩进、冒号和引号。";
}
