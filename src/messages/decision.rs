//! Routes, their results, and the steps of a check.

messages! {
    via_http_proxy() => "goes through the HTTP proxy", "经由 HTTP 代理";
    via_proxy() => "goes through your proxy", "经由你的代理";
    via_addresses(addresses) => "connects to {addresses}", "连接 {addresses}";
    allowed(path) => "{path}, as one of your allowed hosts", "{path}（已列入“允许的主机”）";
    approved(path) => "{path}, which you allowed in the chat", "{path}（你已在对话中允许）";
    direct(path) => "{path}, which is no fake IP", "{path}（不是 fake-IP）";
    by_hostname(addresses) =>
        "the real address {addresses} is public; the proxy gets the name, so its routing rules apply",
        "真实 IP {addresses} 是公网地址，域名交给代理，分流规则照常生效";
    pinned(addresses) => "connects to the real address {addresses}", "连接真实 IP {addresses}";
    by_system_dns(path) => "{path}; the system's DNS has no private address for it", "{path}（系统 DNS 中没有它的内网地址）";
    unverified(path) => "{path}, not verified", "{path}（未经验证）";

    loaded(status) => "loaded (HTTP {status})", "已加载（HTTP {status}）";
    redirected(status) => "redirected (HTTP {status})", "已重定向（HTTP {status}）";
    error_status(status) => "the site answered with an error (HTTP {status})", "网站返回了错误（HTTP {status}）";
    not_loaded(cause) => "did not load: {cause}", "未能加载：{cause}";

    name_unknown() => "the system's DNS does not know the name; check its spelling", "系统 DNS 中没有该域名，请检查拼写";
    system_dns_silent() =>
        "the system's DNS does not answer; check the network, and that your proxy is running",
        "系统 DNS 没有响应，请检查网络，并确认代理正在运行";
    system_answer(answer) => "System DNS: {answer}", "系统 DNS：{answer}";
    resolver_answer(resolver, answer) => "DNS server {resolver}: {answer}", "DNS 服务器 {resolver}：{answer}";
    cached(answer) => "{answer} (cached)", "{answer}（缓存）";
    partial(addresses) => "{addresses}; the query for the other IP version failed", "{addresses}；另一种 IP 版本的查询失败";
    no_such_name() => "no such name", "域名不存在";
    no_address() => "no address", "没有地址";
    no_resolver_answer() => "No DNS server answered", "没有 DNS 服务器给出结果";

    url_too_long() => "the URL is longer than 2,048 characters", "网址超过了 2,048 个字符";
    invalid_url(typed) => "\"{typed}\" is not an http or https URL", "“{typed}”不是 http 或 https 网址";
    mistyped_scheme(typed, scheme) =>
        "\"{typed}\" is not an http or https URL; it should begin with {scheme}://",
        "“{typed}”不是 http 或 https 网址，应以 {scheme}:// 开头";

    allow(entries) => "Allow {entries}", "允许 {entries}";
    confirm_allow(entries) => "Let the model read everything that {entries} serves?", "要让模型读取 {entries} 上的全部内容吗？";
    remove(entries) => "Remove {entries}", "移除 {entries}";
    confirm_remove(entries) => "Remove {entries} from Allowed hosts?", "要将 {entries} 移出“允许的主机”吗？";
    edit(label) => "Edit: {label}", "编辑：{label}";
    check_again() => "Check again", "重新检测";
}
