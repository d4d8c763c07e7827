// Every message of the JavaScript layer. The addon has those about rules, settings and the status.

/** @import { Text } from '../native.js' */
/** @typedef {typeof en} Messages */

export const en = {
  language: /** @type {keyof Text} */ ('en'),
  initError: "The guard can't run: {cause}",
  versions: 'Versions: dsh-fakeip-guard {plugin}, DSH {dsh}, Node {node}, {platform}',
  unknownVersion: 'unknown',
  settings: 'Settings: {origin}',
  defaults: 'the defaults',
  defaultsAs: 'the defaults, as {path} sets none',
  computedSkipped: 'Values that !!js computes are known only inside DSH, so they are not checked here.',
  resolvers: 'DNS servers:',
  fallback: ' (fallback)',
  allowed: 'Allowed',
  refused: 'Refused',
  failed: 'Failed',
  toAllow: 'To let the model read it: {command}',
  confirmWithYes: '{warnings} If you mean it, repeat the command with --yes.',
  noHost: 'no host was given',
  nowAllowed: '{entries} is now allowed, in {path}',
  alreadyAllowed: '{entries} is already allowed, in {path}',
  revoked: 'Revoked {entries} in {path}',
  noEntry: 'No such entry.',
  stillOpen: 'It stays open through {entries}. Revoke that too.',
  otherPorts: 'Other ports of this host stay open: {entries}',
  listed: 'Allowed hosts, in {path}:',
  noneListed: 'No host is allowed.',
  currentMode: 'The mode is {mode}.',
  modeSaved: 'The mode is now {mode}, in {path}',
  readOnly: 'the settings are read-only here',
  overlay: 'a --patch file sets these settings; edit that',
  noProfile: 'this command is in no DSH profile: run it with "dsh plugin --profile NAME exec", or give --config',
  noCommand: 'expected "doctor", "check", "mode", "list", "allow" or "revoke"',
  wrongOperands: 'wrong number of arguments for {command}',
  slashUsage: 'Usage: /fakeip [status | check URL | mode [MODE] | list | allow HOST | revoke HOST]',
  help: `Usage: dsh-fakeip-guard doctor [URL] [--json]
       dsh-fakeip-guard check URL [--json]
       dsh-fakeip-guard mode [auto | hostname | real-ip | trust-proxy]
       dsh-fakeip-guard list [--json]
       dsh-fakeip-guard allow HOST [--yes]
       dsh-fakeip-guard revoke HOST

doctor   shows whether you are protected on this network. Attach it to a bug report.
check    shows whether a URL is allowed, step by step. Nothing is sent to the site.
mode     shows or sets how sites are reached through your proxy.
list     shows the private hosts that the model may read.
allow    adds one: a URL, host:port, +.domain or range.
revoke   removes one.

They use the DSH profile that this command is installed in. To run it there:
  dsh plugin --profile web exec dsh-fakeip-guard doctor

  --config FILE   use this cordis.patch.yml; doctor also reads bare settings
  --json          print one JSON object
  --yes           confirm an entry as wide as *.com
  -h, --help      print this text
  -v, --version   print the version

Exit code: 0 done, allowed or healthy; 1 refused, unhealthy or still open; 2 bad usage.`,

  questionHeader: 'Fake-IP Guard',
  approvalQuestion: 'Let web_fetch read {target}? {location}',
  approvalOnce: 'Let web_fetch read {target} once? {location}',
  thisTurn: 'This turn',
  thisTurnHint: 'Until the model has finished this reply.',
  always: 'Always',
  alwaysHint: 'Adds {target} to Allowed hosts.',
  no: 'No',
}

/** @type {Messages} */
export const zh = {
  language: 'zh',
  initError: '防护无法运行：{cause}',
  versions: '版本：dsh-fakeip-guard {plugin}，DSH {dsh}，Node {node}，{platform}',
  unknownVersion: '未知',
  settings: '设置：{origin}',
  defaults: '默认值',
  defaultsAs: '默认值（{path} 中没有设置）',
  computedSkipped: '由 !!js 计算的值只有 DSH 知道，此处不作检查。',
  resolvers: 'DNS 服务器：',
  fallback: '（备用）',
  allowed: '已放行',
  refused: '已拒绝',
  failed: '已失败',
  toAllow: '如需让模型读取：{command}',
  confirmWithYes: '{warnings}如果确定，请加上 --yes 重新执行。',
  noHost: '没有给出主机',
  nowAllowed: '已允许 {entries}，保存于 {path}',
  alreadyAllowed: '{entries} 此前已被允许，见 {path}',
  revoked: '已撤销 {entries}，保存于 {path}',
  noEntry: '没有这个条目。',
  stillOpen: '它仍被 {entries} 放行，请一并撤销。',
  otherPorts: '该主机的其他端口仍被放行：{entries}',
  listed: '允许的主机（{path}）：',
  noneListed: '没有允许任何主机。',
  currentMode: '当前模式为 {mode}。',
  modeSaved: '模式已设为 {mode}，保存于 {path}',
  readOnly: '此处的设置为只读',
  overlay: '这些设置来自 --patch 文件，请编辑该文件',
  noProfile: '此命令不在任何 DSH 配置中：请用“dsh plugin --profile 名称 exec”运行，或加上 --config',
  noCommand: '应为 doctor、check、mode、list、allow 或 revoke',
  wrongOperands: '{command} 的参数个数不对',
  slashUsage: '用法：/fakeip [status | check 网址 | mode [模式] | list | allow 主机 | revoke 主机]',
  help: `用法：dsh-fakeip-guard doctor [网址] [--json]
      dsh-fakeip-guard check 网址 [--json]
      dsh-fakeip-guard mode [auto | hostname | real-ip | trust-proxy]
      dsh-fakeip-guard list [--json]
      dsh-fakeip-guard allow 主机 [--yes]
      dsh-fakeip-guard revoke 主机

doctor   显示当前网络下是否受保护。反馈问题时请附上它的输出。
check    逐步显示某个网址是否会被放行，不会向该网站发送请求。
mode     查看或设置经代理访问网站的方式。
list     列出允许模型读取的内网主机。
allow    添加一项：网址、主机:端口、+.域名或网段。
revoke   撤销一项。

这些命令使用其所在的 DSH 配置，运行方式：
  dsh plugin --profile web exec dsh-fakeip-guard doctor

  --config 文件   使用这个 cordis.patch.yml；doctor 也接受只含设置的文件
  --json          输出一个 JSON 对象
  --yes           确认 *.com 这样宽泛的条目
  -h, --help      显示本帮助
  -v, --version   显示版本

退出码：0 完成、放行或正常；1 拒绝、异常或仍被放行；2 用法错误。`,

  questionHeader: 'Fake-IP 防护',
  approvalQuestion: '允许 web_fetch 读取 {target} 吗？{location}',
  approvalOnce: '允许 web_fetch 读取 {target} 一次吗？{location}',
  thisTurn: '仅本轮',
  thisTurnHint: '到模型完成这次回复为止。',
  always: '始终允许',
  alwaysHint: '将 {target} 加入“允许的主机”。',
  no: '拒绝',
}

/** Appended to an error for the model, which receives English. `command` runs our commands. */
export const ADVICE = {
  allow: 'The user can allow it with: {command} allow "{entry}"',
  allowIntranet: 'If it is an intranet host, the user can allow it with: {command} allow "{entry}"',
  declined: 'The user declined to let you read it. Do not try it another way.',
  unavailable: 'Nobody could be asked here.',
  tooManyDenials: 'The user was not asked, having declined {count} other hosts in this turn.',
  pinned:
    "dsh-fakeip-guard connected to the site's real address, where the proxy's routing rules for domains don't apply.",
  useHostnameMode:
    'If the user has no domain name that points to a device at home or at work, they can run: {command} mode hostname',
  routeAddress: 'Try an https URL on the default port, or have the user route that address through the proxy.',
}

/** Why an allowed request did not load, by the end of DSH's error code. */
export const FAILURES = {
  DNS_FAILED: { en: 'the host name could not be looked up', zh: '无法解析域名' },
  CONNECTION_REFUSED: { en: 'the connection was refused', zh: '连接被拒绝' },
  CONNECTION_TIMEOUT: { en: 'the connection timed out', zh: '连接超时' },
  CERTIFICATE_INVALID: { en: 'the certificate is not valid', zh: '证书无效' },
  CONNECTION_INTERRUPTED: { en: 'the connection was reset or closed', zh: '连接被重置或关闭' },
  NETWORK_UNREACHABLE: { en: 'the network or host is unreachable', zh: '网络或主机不可达' },
  NETWORK_ERROR: { en: 'the request failed', zh: '请求失败' },
  REDIRECT_BLOCKED: { en: 'DSH did not follow the redirect', zh: 'DSH 没有跟随重定向' },
  UNSUPPORTED_CONTENT_TYPE: { en: 'DSH does not read this content type', zh: 'DSH 不支持该内容类型' },
  TOO_LARGE: { en: 'the response is too large', zh: '响应过大' },
}

/**
 * @param {string} code
 * @param {Text} cause
 * @returns {Text}
 */
export function describeProxyFailure(code, cause) {
  if (code === 'ECONNREFUSED') return { en: 'the HTTP proxy is not listening', zh: 'HTTP 代理没有在监听' }
  if (code === 'HTTP 407')
    return { en: 'the HTTP proxy requires a user name and password', zh: 'HTTP 代理要求用户名和密码' }
  return { en: `at the HTTP proxy, ${cause.en}`, zh: `HTTP 代理处${cause.zh}` }
}

/** For DSH's provider menu, whose own text says that local addresses are reachable. */
export const PROVIDER_DESCRIPTION = {
  en: 'Fetches public pages from this machine, also behind a fake-IP proxy. Fake-IP Guard blocks localhost and the LAN, unless you allow a host.',
  zh: '从本机抓取公网页面，支持 fake-IP 代理。除非你允许某个主机，Fake-IP 防护不会让模型访问本机和局域网。',
}

/** @param {string} [preference] the language selected in DSH; the default is the system's */
export function selectMessages(preference) {
  const { LC_ALL, LC_MESSAGES, LANG } = process.env
  const language = preference || LC_ALL || LC_MESSAGES || LANG || Intl.DateTimeFormat().resolvedOptions().locale
  return /^zh/i.test(language) ? zh : en
}

/**
 * @param {string} template
 * @param {Record<string, string | number | string[]>} values
 */
export function formatMessage(template, values) {
  return template.replace(/\{(\w+)\}/g, (_, name) => [values[name]].flat().join(', '))
}
