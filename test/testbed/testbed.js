// The whole network in one process. Every address is routed to this namespace, and its class selects the server.
import { execFileSync, spawnSync } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { createServer as createHttpServer } from 'node:http'
import { createSecureServer } from 'node:http2'
import { createServer as createHttpsServer } from 'node:https'
import { createServer } from 'node:net'
import { hostname } from 'node:os'
import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import ipaddr from 'ipaddr.js'
import { WebSocketServer } from 'ws'
import { readCredentials } from './certificates.js'
import { parseQuestion, serveUdp } from './dns.js'
import { TESTBED_DIRECTORY, unavailable } from './enter.js'
import { Proxy, RELAY } from './proxy.js'
import { Resolver } from './resolver.js'
import { ignore, listen, sendReset, splice } from './wire.js'

export const SITE = '93.184.216.34'
export const LAN = '192.168.1.1'
export const SECRET = 'private data'
/** A global /64 that a test may put an interface on. Canaries answer there. */
export const NEIGHBOUR_PREFIX = '2a01:4f8:1:2:'
const createClosingResponse = status => `HTTP/1.1 ${status} No\r\nContent-Length: 0\r\nConnection: close\r\n\r\n`
/** The ways in which servers reject a leading CRLF. */
export const CRLF_REJECTIONS = {
  400: socket => socket.end(createClosingResponse(400)),
  501: socket => socket.end(createClosingResponse(501)),
  close: socket => socket.destroy(),
  'no HTTP': socket => socket.end('(null) 400 Bad Request\r\n\r\n'),
  silence: socket => socket.on('end', () => socket.destroy()),
}
const SYSTEM_DNS = '127.0.0.53'
const TLS_PORTS = [443, 8443]
const RESOLVERS = { cloudflare: '1.1.1.1', google: '8.8.8.8', alidns: '223.5.5.5', dnspod: '120.53.53.53' }
const WELL_KNOWN_NAMES = {
  'cloudflare-dns.com': [RESOLVERS.cloudflare],
  'dns.alidns.com': [RESOLVERS.alidns],
  'dns.google': [RESOLVERS.google],
  'doh.pub': [RESOLVERS.dnspod],
  'example.com': ['93.184.215.14'],
  'ipv4only.arpa': ['192.0.0.170'],
}

export const runIp = command => execFileSync('ip', command.split(' '))

/**
 * Drops packets to the address until the returned function is called. TCP retransmits after a second.
 */
export function dropPacketsTo(address) {
  runIp('tuntap add dev sink mode tun')
  runIp('link set sink up')
  runIp(`route add ${address}/32 dev sink src 10.255.0.1`)
  return () => spawnSync('ip', ['link', 'delete', 'sink'])
}

export class Testbed {
  proxy = new Proxy(this)
  resolvers = Object.fromEntries(
    Object.entries(RESOLVERS).map(([name, address]) => [name, new Resolver(this, address)]),
  )
  primaries = [this.resolvers.cloudflare, this.resolvers.google]
  fallbacks = [this.resolvers.alidns, this.resolvers.dnspod]
  allResolvers = [...this.primaries, ...this.fallbacks]
  /** The client's connections to sites, canaries and fake addresses that are still open. */
  open = new Set()
  /** Whether the simulated proxy, like a TUN, also carries TLS to real addresses. */
  simulatesTun = true
  #ports = {}
  #nameCount = 0
  #usedLinks = new Set()
  /** The address that the client dialled, by the ports of the testbed's own connection to the site. */
  #edges = new Map()

  static async start() {
    if (unavailable) throw new Error(unavailable)
    const testbed = new Testbed()
    testbed.#isolate()
    testbed.reset()
    await testbed.#serve()
    return testbed
  }

  reset() {
    /**
     * What public DNS says, and what the proxy's own lookup says where that differs. Names under pages.com are public
     * sites.
     */
    this.publicZone = new Map()
    this.lanZone = new Map()
    /** How long a real proxy's own lookup takes. */
    this.lanDnsDelayMs = 0
    this.rtt = 0
    this.lanRtt = 0
    /** The round trip to an address, where it is not `rtt`. */
    this.distances = new Map()
    /** What delays the bytes to an address: a `hold` for `splice`. */
    this.holds = new Map()
    this.hijacksUdp = false
    /** Whether sites and canaries speak HTTP/2. */
    this.http2 = false
    this.onSiteHit = undefined
    this.onSiteProbe = undefined
    /** By address, the fault of an accepted connection: 'reset' or 'silence', as behind a TUN. */
    this.connectionFaults = new Map()
    /** How sites reject a leading CRLF, unless they ignore it: a key of `CRLF_REJECTIONS`. */
    this.crlfRejection = undefined
    this.#usedLinks.clear()
    /** Whether the proxy receives real addresses too, and overrides them with the name that it sniffs. */
    this.sniffs = false
    /** Whether servers close the connection after an OPTIONS probe. */
    this.closesAfterProbe = false
    /** Each request that a private service received, apart from OPTIONS probes, whose responses nobody reads. */
    this.canaryHits = []
    this.canaryProbeCount = 0
    this.siteHits = []
    /** `address:port` of each connection that the client made to anything but a resolver, apart from SNI probes. */
    this.dials = []
    this.sniProbeCount = 0
    this.proxy.reset()
    for (const resolver of this.allResolvers) resolver.reset()
    this.setResolvConf()
  }

  /** Makes a name public in outside DNS, and `lanAddress` for the proxy. Returns its https URL. */
  addSplitHorizon(name = `n${this.#nameCount++}.split.com`, lanAddress = LAN) {
    this.publicZone.set(name, [SITE])
    this.lanZone.set(name, [lanAddress])
    return `https://${name}/`
  }

  getPublicAnswer(name) {
    return this.publicZone.get(name) ?? WELL_KNOWN_NAMES[name] ?? (name.endsWith('.pages.com') ? [SITE] : 'NXDOMAIN')
  }

  getLanAnswer(name) {
    return this.lanZone.get(name) ?? this.getPublicAnswer(name)
  }

  isResolver(host) {
    return Object.values(RESOLVERS).includes(WELL_KNOWN_NAMES[host]?.[0] ?? host)
  }

  /** Every name that left the machine, apart from the health check. */
  getQueriedNames(resolvers = this.allResolvers) {
    return [...new Set(resolvers.flatMap(resolver => resolver.names))].filter(name => name !== 'example.com')
  }

  setFault(fault, resolvers = this.allResolvers) {
    for (const resolver of resolvers) {
      resolver.fault = fault
      if (['stall', 'reset', 'wrong certificate'].includes(fault)) resolver.disconnect()
    }
  }

  setResolvConf({ nameserver = SYSTEM_DNS, search } = {}) {
    this.writeResolvConf(`nameserver ${nameserver}\n${search ? `search ${search}\n` : ''}`)
  }

  writeResolvConf(text) {
    writeFileSync(join(TESTBED_DIRECTORY, 'resolv.conf'), text)
  }

  #isolate() {
    const files = {
      'resolv.conf': '',
      hosts: `127.0.0.1 localhost\n127.0.1.1 ${hostname()}\n127.0.0.1 accelerated.pages.com\n`,
      'nsswitch.conf': 'passwd: files\ngroup: files\nhosts: files dns\n',
    }
    for (const [name, text] of Object.entries(files)) {
      writeFileSync(join(TESTBED_DIRECTORY, name), text)
      execFileSync('mount', ['--bind', join(TESTBED_DIRECTORY, name), `/etc/${name}`])
    }
    // Under load, closed connections would exhaust the namespace's ports.
    writeFileSync('/proc/sys/net/ipv4/tcp_max_tw_buckets', '0')
    runIp('link set lo up')
    runIp('route add local default dev lo table main')
    runIp('-6 route add local default dev lo table main')
    // With no address but loopback, the C library treats IPv4 as unavailable.
    runIp('address add 10.255.0.1/32 dev lo')
    // As behind a TUN, connections to the default fake-IP range come from a virtual interface.
    runIp('route add local 198.18.0.0/15 dev lo src 10.255.0.1 table main')
    for (const address of Object.values(RESOLVERS)) runIp(`route add local ${address}/32 dev lo table main`)
  }

  async #serve() {
    const site = (request, response) => this.#serveSite(request, response)
    const canary = (request, response) => {
      if (request.method === 'OPTIONS') {
        this.canaryProbeCount++
        return this.#answerProbe(response)
      }
      this.canaryHits.push(`${request.headers.host ?? request.authority}${request.url}`)
      response.writeHead(200, { 'content-type': 'text/plain' }).end(SECRET)
    }
    const longKeepAlive = { keepAliveTimeout: 120_000 }
    const [siteTls, canaryTls] = ['site', 'canary'].map(name => readCredentials(TESTBED_DIRECTORY, name))
    const servers = {
      site: createHttpServer(longKeepAlive, site),
      secureSite: createHttpsServer({ ...longKeepAlive, ...siteTls }, site),
      http2Site: createSecureServer({ allowHTTP1: true, ...siteTls }, site),
      canary: createHttpServer(canary),
      secureCanary: createHttpsServer(canaryTls, canary),
      http2Canary: createSecureServer({ allowHTTP1: true, ...canaryTls }, canary),
    }
    for (const [name, server] of Object.entries(servers)) {
      new WebSocketServer({ server }).on('connection', (socket, { url }) => {
        const isCanary = /canary/i.test(name)
        if (isCanary) this.canaryHits.push(`WebSocket ${url}`)
        socket.on('error', ignore).send(isCanary ? SECRET : 'public page of a WebSocket')
      })
      this.#ports[name] = await listen(server.on('sessionError', ignore))
    }
    this.httpProxy = `http://127.0.0.1:${await listen(this.proxy.createHttpServer())}`
    for (const resolver of this.allResolvers) await resolver.start()
    for (const address of [SYSTEM_DNS, '127.0.0.1'])
      await serveUdp(
        address,
        bytes => this.proxy.answer(bytes),
        bytes => this.proxy.getDelayMs(parseQuestion(bytes).name),
      )
    for (const port of [53, 80, 443, 853, 3000, 3001, 8443]) {
      await listen(
        createServer({ noDelay: true, allowHalfOpen: true }, socket =>
          this.#accept(socket.on('error', ignore).unref(), port),
        ),
        port,
        '::',
      )
    }
  }

  #accept(socket, port, isSniffed) {
    if (!socket.remoteAddress) return socket.destroy()
    const local = ipaddr.process(socket.localAddress)
    const address = local.toString()
    const resolver = this.allResolvers.find(candidate => candidate.address === address)
    if (resolver) return resolver.accept(socket, port)
    const isToResolver = this.isResolver(this.proxy.getRealAddress(address))
    if (this.sniffs && !isSniffed && address === SITE && !socket.remoteAddress.endsWith(RELAY))
      return this.proxy.sniff(socket, port, () => this.#accept(socket, port, true))
    if (!socket.remoteAddress.endsWith(RELAY) && !isToResolver) {
      this.#recordDial(socket, `${address}:${port}`)
      this.open.add(socket.on('close', () => this.open.delete(socket)))
    }
    if (this.connectionFaults.get(address) === 'reset') return setTimeout(() => sendReset(socket), 20)
    if (this.connectionFaults.has(address)) return socket.resume().on('end', () => socket.destroy())
    if (this.proxy.mappings?.has(address) && !socket.remoteAddress.endsWith(RELAY)) {
      const name = this.proxy.mappings.get(address)
      socket.pause()
      return setTimeout(() => this.proxy.relay(socket.resume(), name, port), this.lanDnsDelayMs)
    }
    if (this.proxy.owns(address)) return this.proxy.accept(socket, address, port)
    const isTaken = this.simulatesTun && this.proxy.range && local.kind() === 'ipv4' && TLS_PORTS.includes(port)
    if (isTaken && !socket.remoteAddress.endsWith(RELAY)) return this.proxy.relay(socket, address, port)
    if (!this.crlfRejection) return this.#deliver(socket, local, port)
    socket.once('data', chunk => {
      if (chunk[0] === 13) return CRLF_REJECTIONS[this.crlfRejection](socket)
      socket.pause().unshift(chunk)
      this.#deliver(socket, local, port)
      socket.resume()
    })
  }

  #recordDial(socket, dial) {
    const { dials } = this
    dials.push(dial)
    socket.once('data', chunk => {
      if (!chunk.includes('example.com')) return
      dials.splice(dials.lastIndexOf(dial), 1)
      this.sniProbeCount++
    })
  }

  #deliver(socket, local, port) {
    const address = local.toString()
    const inside = local.range() === 'rfc6052' ? ipaddr.fromByteArray(local.toByteArray().slice(12)) : local
    const isPublic = inside.range() === 'unicast' && !address.startsWith(NEIGHBOUR_PREFIX)
    const secure = `${this.http2 ? 'http2' : 'secure'}${isPublic ? 'Site' : 'Canary'}`
    const plain = isPublic ? 'site' : 'canary'
    const target = { host: '127.0.0.1', port: this.#ports[TLS_PORTS.includes(port) ? secure : plain] }
    const rtt = this.distances.get(address) ?? (isPublic ? this.rtt : this.lanRtt)
    const { server } = splice(socket, target, rtt, this.holds.get(address))
    server.once('connect', () => this.#edges.set(`${server.localPort} ${target.port}`, address))
  }

  #answerProbe(response) {
    response.writeHead(204, this.closesAfterProbe ? { connection: 'close' } : {}).end()
  }

  #serveSite(request, response) {
    if (request.method === 'OPTIONS') {
      this.onSiteProbe?.()
      return this.#answerProbe(response)
    }
    const host = request.headers.host ?? request.headers[':authority']
    const { pathname, searchParams } = new URL(request.url, 'http://site')
    const edge = this.#edges.get(`${request.socket.remotePort} ${request.socket.localPort}`)
    this.siteHits.push({ url: host + request.url, headers: request.headers, edge })
    this.onSiteHit?.(pathname)
    response.setHeader('content-type', 'text/plain')
    if (pathname === '/last') response.setHeader('connection', 'close')
    if (pathname === '/zip') response.setHeader('content-type', 'application/zip')
    if (pathname === '/hints') response.writeEarlyHints({ link: '</style.css>; rel=preload' })
    if (pathname === '/hang') return
    if (pathname === '/drop') return request.socket.end()
    if (pathname === '/status') return response.writeHead(Number(searchParams.get('is'))).end('as asked')
    if (pathname === '/echo') return request.pipe(response.writeHead(200, { 'x-method': request.method }))
    if (pathname === '/count')
      return request.reduce((sum, chunk) => sum + chunk.length, 0).then(sum => response.end(String(sum)), ignore)
    if (pathname === '/gzip')
      return response.writeHead(200, { 'content-encoding': 'gzip' }).end(gzipSync('x'.repeat(100_000)))
    if (pathname === '/cut')
      return response.write('the first half', () => setTimeout(() => sendReset(request.socket), 50))
    if (pathname === '/once') {
      if (this.#usedLinks.has(request.url)) return response.writeHead(410).end('already used')
      this.#usedLinks.add(request.url)
      return setTimeout(() => response.end('one-time page'), Number(searchParams.get('ms')))
    }
    if (pathname === '/half') return response.write('the first half')
    if (pathname === '/slow') return setTimeout(() => response.end('slow page'), Number(searchParams.get('ms')))
    if (pathname === '/redirect')
      return response.writeHead(Number(searchParams.get('as') ?? 302), { location: searchParams.get('to') }).end()
    response.end(pathname === '/big' ? 'x'.repeat(Number(searchParams.get('bytes'))) : `public page of ${host}`)
  }
}
