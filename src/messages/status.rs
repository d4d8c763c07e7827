//! The status: its headline, notes and problems.

messages! {
    protected() => "Protected", "已受保护";
    partly_protected() => "Only partly protected", "防护不完整";
    plain_headline(protection) => "{protection}.", "{protection}。";
    but_pages_blocked(protection) => "{protection}, but pages can't load.", "{protection}，但网页无法加载。";
    but_proxy_bypassed(protection) => "{protection}, but fetches bypass your proxy.", "{protection}，但抓取没有经过你的代理。";
    but_fetches_failed(protection) => "{protection}, but the last fetches failed.", "{protection}，但最近几次抓取均失败。";
    private_hosts_headline() =>
        "Only partly protected: Private hosts has an error. Until you fix it, every site is reached at its real address.",
        "防护不完整：“内网主机”有错误。修正之前，所有网站都按真实 IP 连接。";
    file_error_headline() =>
        "Only partly protected: the settings file has an error. Until you fix it, every site is reached at its real address.",
        "防护不完整：配置文件有错误。修正之前，所有网站都按真实 IP 连接。";
    unprotected() => "Not protected by this plugin.", "本插件的防护未生效。";
    outdated_headline() => "DSH still runs another version of this plugin.", "DSH 仍在运行本插件的其他版本。";
    remote_provider() => "Nothing to guard: DeepSeek fetches pages on its own servers.", "无需防护：网页由 DeepSeek 在云端抓取。";
    no_profile_headline() => "No DSH profile was found. Only the network was checked", "未找到 DSH 配置，仅检测了网络";

    http_proxy(host, port) => "Fetches go through the HTTP proxy at {host}:{port}.", "抓取经由 HTTP 代理 {host}:{port}。";
    fake_ip_ranges(ranges) => "Your proxy uses fake IPs from {ranges}.", "你的代理使用 fake-IP，网段为 {ranges}。";
    detected_ranges(ranges) =>
        "Your proxy uses fake IPs from {ranges} (detected).", "你的代理使用 fake-IP，网段为 {ranges}（自动识别）。";
    no_fake_ip() =>
        "No fake IP has been seen, so the system's DNS answers are checked directly.", "尚未发现 fake-IP，直接检查系统 DNS 的结果。";
    routes_by_address() =>
        "Each site is reached at its real address, so routing rules that match a domain may not apply.",
        "每个网站都按真实 IP 连接，按域名匹配的分流规则可能不生效。";
    routes_by_name() =>
        "https follows your routing rules. If a domain of yours points to a device at home or at work, add it to Private hosts.",
        "https 遵循你的分流规则。如果你有指向家里或公司设备的域名，请将它加入“内网主机”。";

    mode_question() =>
        "Do you use a domain name of your own that points to a device at home or at work, such as nas.example.com?",
        "你是否有自己的域名指向家里或公司的设备，例如 nas.example.com？";
    answer_no() => "No", "没有";
    answer_yes() => "Yes, or not sure", "有，或不确定";

    other_provider(provider) =>
        "web_fetch goes through the provider \"{provider}\", which this plugin can't guard.",
        "web_fetch 使用的是提供方“{provider}”，本插件无法防护它。";
    select_http() => "Use the http provider", "改用 http 提供方";
    not_mounted() =>
        "The plugin is on no fetch provider. Enable the rows web-fetch-http and dsh-fakeip-guard.",
        "本插件没有挂载到任何抓取提供方。请启用 web-fetch-http 和 dsh-fakeip-guard。";
    no_profile() =>
        "To check a profile, run: dsh plugin --profile web exec dsh-fakeip-guard doctor",
        "如需检测某个配置，请运行：dsh plugin --profile web exec dsh-fakeip-guard doctor";
    outdated(installed, running) =>
        "Version {installed} is installed, but DSH still runs {running}. Restart DSH.",
        "已安装 {installed}，但 DSH 仍在运行 {running}。请重启 DSH。";
    conflicting_plugin(name) =>
        "The profile still names {name}. Remove that plugin, and its row in cordis.patch.yml.",
        "配置中仍有 {name}。请移除该插件及其在 cordis.patch.yml 中的条目。";

    interfaces_unknown() =>
        "This machine's network interfaces can't be listed, so fetches are refused.", "无法列出本机的网卡，抓取会被拒绝。";
    system_dns_down() =>
        "The system's DNS does not answer. Check the network. If your proxy has quit, start it, or undo its DNS setting.",
        "系统 DNS 没有响应。请检查网络；如果代理已退出，请重新启动它，或还原它修改的 DNS 设置。";
    socks_ignored(variable) =>
        "{variable} names a SOCKS proxy, which DSH ignores. Set HTTPS_PROXY and HTTP_PROXY to its HTTP port, and restart DSH.",
        "{variable} 指向 SOCKS 代理，DSH 不会使用它。请将 HTTPS_PROXY 和 HTTP_PROXY 设为该代理的 HTTP 端口，然后重启 DSH。";
    proxy_login() =>
        "The HTTP proxy requires a user name and password (407). Put them in HTTPS_PROXY, as http://name:password@host:port.",
        "HTTP 代理要求用户名和密码（407）。请写入 HTTPS_PROXY，格式为 http://用户名:密码@主机:端口。";
    proxy_unreachable(cause) =>
        "The HTTP proxy is unreachable ({cause}). Is it running?", "无法连接 HTTP 代理（{cause}），请确认它正在运行。";
    fetches_failed(cause) =>
        "The last fetches failed: {cause}. Check your proxy and its node.", "最近几次抓取均失败：{cause}。请检查代理及其节点。";
    fake_range_listed(entry) =>
        "Private hosts lists {entry}, which covers your proxy's fake IPs, so every site is refused. Remove that entry.",
        "“内网主机”中的 {entry} 包含了代理的 fake-IP，所有网站都会被拒绝。请移除该条目。";

    no_valid_resolver() =>
        "The settings have no valid DNS server, so fetches are refused.", "设置中没有有效的 DNS 服务器，抓取会被拒绝。";
    using_fallback_resolvers() =>
        "The main DNS servers don't answer, so the fallback ones receive the names that you fetch.",
        "主 DNS 服务器没有响应，域名会发给备用 DNS 服务器。";
    using_system_dns() => "No DNS server answers, so the system's DNS is used.", "DNS 服务器均无响应，改用系统 DNS。";
    resolvers_down() => "No DNS server answers, so fetches are refused.", "DNS 服务器均无响应，抓取会被拒绝。";
    with_resolver_advice(problem) =>
        "{problem} Let them through your proxy or firewall, or choose reachable ones.",
        "{problem}请在代理或防火墙中放行它们，或改用可以连通的 DNS 服务器。";
    with_fallback_advice(problem) =>
        "{problem} If the proxy itself admits only trusted sites, you can turn on fallbackToFakeIp.",
        "{problem}如果代理本身只放行可信网站，可以开启 fallbackToFakeIp。";
    names_unverified() =>
        "No DNS server answers, so names go unverified: a public name that points to your network is fetched.",
        "DNS 服务器均无响应，域名不再验证：指向内网的公网域名也会被抓取。";
    refuse_unverified() => "Refuse unverified names", "拒绝未经验证的域名";

    setting_error(label, cause) => "Error in {label}: {cause}", "“{label}”有错误：{cause}";
    setting_ambiguity(label, cause) => "Unclear in {label}: {cause}", "“{label}”有歧义：{cause}";
    setting_warning(label, warning) => "{label}. {warning}", "{label}。{warning}";
    switch_to_auto() => "Switch to auto", "切换到 auto";
    allowed_hosts(entries) => "The model may read {entries}.", "模型可以读取 {entries}。";

    resolver_latency(ms) => "answers in {ms} ms", "{ms} 毫秒内响应";
    resolver_unused() => "not needed", "无需使用";
    timed_out() => "no reply in time", "响应超时";
    connection_failed(cause) => "connection failed: {cause}", "连接失败：{cause}";
    proxy_status(status) => "the HTTP proxy answered {status}", "HTTP 代理返回了 {status}";
    hijacked() => "the proxy hijacks this DNS server", "查询被代理劫持";
    response_code(code) => "answered {code}", "返回了 {code}";
    unusable_reply(cause) => "unusable reply: {cause}", "响应无效：{cause}";
}
