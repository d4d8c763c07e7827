// Real proxies in front of the testbed's network: sing-box, tun2proxy, v2ray and tinyproxy.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readlinkSync, writeFileSync } from 'node:fs'
import { connect } from 'node:net'
import { join } from 'node:path'
import { findOnPath } from '../../scripts/shell.js'
import { getSingBox, getTun2proxy } from '../../scripts/tools.js'
import { runCommand } from './command.js'
import { parseQuestion, encodeResponse, serveUdp } from './dns.js'
import { createTempDirectory } from './install.js'
import { runIp, SITE } from './testbed.js'
import { waitUntil } from './wait.js'

/** The testbed's address on the link to the machine behind it. */
export const ROUTER = '192.168.50.1'
/** The port on which sing-box accepts multiplexed connections from another sing-box. */
export const MULTIPLEX_INBOUND = {
  type: 'shadowsocks',
  method: 'aes-128-gcm',
  password: 'testbed',
  multiplex: { enabled: true },
}
/** Answers as the LAN's DNS does. */
export const PROXY_DNS = '127.0.0.54'
/** Marks the proxies' own packets, which bypass the routing rules. */
export const MARK = 255
const FORWARDING = { ip_forward: 1, 'conf/all/accept_local': 1, 'conf/all/rp_filter': 0, 'conf/default/rp_filter': 0 }

/** Accepts packets from a TUN, and returns the command that runs a program on a second machine behind the testbed. */
export async function prepareNetwork(testbed) {
  testbed.simulatesTun = false
  for (const [name, value] of Object.entries(FORWARDING)) writeFileSync(`/proc/sys/net/ipv4/${name}`, String(value))
  // With rules, only the local table makes an address local. It gets a lower priority than they have.
  runIp('route add local default dev lo table local')
  runIp(`rule add pref 10 fwmark ${MARK} lookup local`)
  runIp('rule add pref 30 to 192.168.50.2 lookup main')
  runIp('rule add pref 40 lookup local')
  runIp('rule delete pref 0')
  const answerFromLanZone = bytes => {
    const { query, name } = parseQuestion(bytes)
    return encodeResponse(query, testbed.getLanAnswer(name), { ttl: 0 })
  }
  await serveUdp(PROXY_DNS, answerFromLanZone, () => testbed.lanDnsDelayMs)

  const namespaceHolder = spawn('unshare', ['--net', 'sleep', 'infinity'], { stdio: 'ignore', detached: true })
  namespaceHolder.unref()
  await waitUntil(() => {
    if (readlinkSync(`/proc/${namespaceHolder.pid}/ns/net`) === readlinkSync('/proc/self/ns/net'))
      throw new Error('not yet')
  })
  runIp(`link add lan0 type veth peer name eth0 netns ${namespaceHolder.pid}`)
  runIp(`address add ${ROUTER}/24 dev lan0`)
  runIp('link set lan0 up')
  const behind = [findOnPath('nsenter'), '--target', String(namespaceHolder.pid), '--net']
  const steps = ['link set lo up', 'address add 192.168.50.2/24 dev eth0', 'link set eth0 up']
  for (const step of [...steps, `route add default via ${ROUTER}`])
    await runOrThrow([...behind, 'ip', ...step.split(' ')])
  await serveUdp(ROUTER, bytes => testbed.proxy.answer(bytes))
  return behind
}

export async function runOrThrow([program, ...args]) {
  const { code, stderr } = await runCommand(program, args)
  if (code !== 0) throw new Error(`${program} ${args.join(' ')}: ${stderr}`)
}

/** Waits until a DNS server answers, as seen from the machine that `launcher` runs programs on. */
export function waitForDns(nameserver, launcher = []) {
  const script = `const resolver = new dns.promises.Resolver({ timeout: 200 })
    resolver.setServers(['${nameserver}'])
    resolver.resolve4('a.pages.com')`
  return waitUntil(() => runOrThrow([...launcher, process.execPath, '-e', script]), 30_000)
}

export function waitForPort(port) {
  return waitUntil(async () => {
    const socket = connect(port, '127.0.0.1')
    await once(socket, 'connect').finally(() => socket.destroy())
  }, 30_000)
}

export function writeConfig(name, content) {
  const file = join(createTempDirectory('config'), name)
  writeFileSync(file, typeof content === 'string' ? content : JSON.stringify(content))
  return file
}

/** Each method starts a proxy or adds a route, and `stop` reverts them all. */
export class Proxies {
  #undos = []

  /** A SOCKS port for the TUN and an HTTP port that requires a password. It resolves names with the LAN's DNS. */
  async startV2ray({ sniffs }) {
    const sniffing = { enabled: sniffs, destOverride: ['http', 'tls'] }
    const config = writeConfig('v2ray.json', {
      log: { loglevel: 'none' },
      inbounds: [
        { port: 1080, protocol: 'socks', sniffing },
        { port: 7890, protocol: 'http', settings: { accounts: [{ user: 'me', pass: 'p@ss:é' }] }, sniffing },
      ],
      outbounds: [{ protocol: 'freedom', streamSettings: { sockopt: { mark: MARK } } }],
    })
    await this.#spawnWithLanDns(`v2ray -config ${config}`)
  }

  /** Tunnels to port 443 only, by name only, and to no DoH server. */
  async startTinyproxy() {
    const filter = writeConfig('filter', '^dns\\.\n^doh\\.\n^1\\.1\\.1\\.1\n^223\\.5\n^93\\.184\n')
    const lines = ['Port 7890', 'Listen 0.0.0.0', 'ConnectPort 443', `Filter "${filter}"`, 'LogLevel Critical', '']
    await this.#spawnWithLanDns(`tinyproxy -d -c ${writeConfig('tinyproxy.conf', lines.join('\n'))}`)
  }

  /** With an HTTP and SOCKS port, and a TUN of its own for the fake-IP range and `ranges`. Returns the address of its DNS. */
  async startSingBox({ ranges = [SITE], endpoints } = {}) {
    const fakeRange = '198.18.0.0/15'
    const config = writeConfig('sing-box.json', {
      log: { level: 'error' },
      dns: {
        servers: [
          { type: 'udp', tag: 'lan', server: PROXY_DNS },
          { type: 'fakeip', tag: 'fake', inet4_range: fakeRange },
        ],
        rules: [{ query_type: ['A', 'AAAA'], server: 'fake' }],
        disable_cache: true,
      },
      inbounds: [
        { type: 'tun', interface_name: 'tun0', address: ['172.19.0.1/30'], stack: 'gvisor', mtu: 1500 },
        { type: 'mixed', listen: '0.0.0.0', listen_port: 7890 },
        { ...MULTIPLEX_INBOUND, listen: '0.0.0.0', listen_port: 8388 },
      ],
      endpoints,
      outbounds: [{ type: 'direct' }],
      route: {
        rules: [{ port: 53, action: 'hijack-dns' }, { action: 'sniff' }],
        default_domain_resolver: 'lan',
        default_mark: MARK,
      },
    })
    this.spawn([getSingBox(), 'run', '--config', config])
    await waitForPort(7890)
    return this.routeIntoTun([fakeRange, ...ranges], '172.19.0.2')
  }

  /** Routes the fake-IP range and the sites' real addresses to v2ray. Returns the address of its DNS. */
  startTun(fakeRange) {
    runIp('tuntap add dev tun0 mode tun')
    runIp('link set tun0 up')
    runIp('address add 10.0.0.33/32 dev tun0')
    this.#undos.push(() => runIp('link delete tun0'))
    const dns = ['--dns', 'virtual', '--virtual-dns-pool', fakeRange]
    const quiet = ['--verbosity', 'off', '--max-sessions', '4000']
    this.spawn([getTun2proxy(), '--tun', 'tun0', '--proxy', 'socks5://127.0.0.1:1080', ...dns, ...quiet])
    return this.routeIntoTun([fakeRange, SITE], fakeRange.replace(/\.0\.0\/.*/, '.255.253'))
  }

  async routeIntoTun(ranges, nameserver) {
    await waitUntil(() => runOrThrow(['ip', 'route', 'add', 'default', 'dev', 'tun0', 'table', '100']))
    for (const range of [...ranges, nameserver]) this.#addRule(`to ${range} lookup 100`)
    await waitForDns(nameserver)
    return nameserver
  }

  /** Makes these addresses reachable only through a proxy. */
  blockDirectAccess(addresses) {
    for (const address of addresses) this.#addRule(`to ${address} ipproto tcp dport 443 prohibit`)
  }

  /** Drops packets to the address, as a national firewall does, until the returned function is called. */
  addBlackhole(address) {
    const rule = `pref 5 dport 1-9000 to ${address} blackhole`
    runIp(`rule add ${rule}`)
    return () => runIp(`rule delete ${rule}`)
  }

  spawn([program, ...args], options) {
    const child = spawn(program, args, { stdio: process.env.TESTBED_LOGS ? 'inherit' : 'ignore', ...options })
    const exited = once(child, 'exit')
    this.#undos.push(() => child.kill('SIGKILL') && exited)
  }

  async stop() {
    for (const undo of this.#undos.splice(0).reverse()) await undo()
  }

  #addRule(rule) {
    // By port, because in the testbed a connection to an address also comes from it, and its replies have to pass.
    const whole = `pref 20 ${rule.includes('dport') ? '' : 'dport 1-9000 '}${rule}`
    runIp(`rule add ${whole}`)
    this.#undos.push(() => runIp(`rule delete ${whole}`))
  }

  async #spawnWithLanDns(start) {
    const resolvConf = writeConfig('resolv.conf', `nameserver ${PROXY_DNS}\n`)
    this.spawn(['unshare', '--mount', 'sh', '-c', `mount --bind ${resolvConf} /etc/resolv.conf && exec ${start}`])
    await waitForPort(7890)
  }
}
