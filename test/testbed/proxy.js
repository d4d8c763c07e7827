// A fake-IP proxy: its DNS answers every name from a fake-IP range, and its relay resolves the
// name only when something connects.
import { createServer, request } from 'node:http'
import { isIP, isIPv4 } from 'node:net'
import ipaddr from 'ipaddr.js'
import { parseQuestion, encodeResponse } from './dns.js'
import { ignore, sendReset, splice } from './wire.js'

/** The relay's source address, which distinguishes its connections from the client's. */
export const RELAY = '127.0.0.9'
/** Matches every probe's name, in `assign`. */
export const PROBES = 'probes'
const FAKE_IP_RANGES = ['198.18.0.0/15', '28.0.0.0/8', '172.64.128.0/20', 'fdfe:dcba:9876::/48'].map(ipaddr.parseCIDR)

export class Proxy {
  #testbed
  #links = new Map()
  #addressOf = new Map()
  #nameOf = new Map()
  #next = 0

  constructor(testbed) {
    this.#testbed = testbed
    this.reset()
  }

  reset() {
    /** The first two octets of the fake-IP range in use. Without one, the system's DNS returns real answers. */
    this.range = '198.19'
    /** The first two groups of an IPv6 range beside it. */
    this.range6 = undefined
    /** System answers set by a test. */
    this.answers = new Map()
    this.isHung = false
    /** If set, maps each real address that the DNS returns to its last name, which mihomo then connects to instead. */
    this.mappings = undefined
    /** How long the system's DNS takes for a name. */
    this.getDelayMs = () => 0
    /** The addresses, taken in turn, with which an ISP answers names that don't exist. */
    this.adServers = undefined
    /** The HTTP port's status for a target, where it refuses that. */
    this.getRefusalStatus = () => undefined
    /** The names that the system's DNS received, and the number of fake-IP detection probes. */
    this.lookups = []
    this.probeCount = 0
    this.httpRequests = []
  }

  /** The address that the system's DNS returns for the name. */
  getFakeAddress(name) {
    const key = `${this.range} ${name}`
    if (!this.#addressOf.has(key)) {
      const index = 2 + (this.#next++ % 65_000)
      this.#addressOf.set(key, `${this.range}.${index >> 8}.${index & 255}`)
      this.#nameOf.set(this.#addressOf.get(key), name)
    }
    return this.#addressOf.get(key)
  }

  /** Sets the system's answer for a name. Its fake addresses then lead to that name. */
  assign(name, entry) {
    this.answers.set(name, entry)
    for (const address of Array.isArray(entry) ? entry : []) {
      const parsed = ipaddr.parse(address)
      if (FAKE_IP_RANGES.some(range => range[0].kind() === parsed.kind() && parsed.match(range)))
        this.#nameOf.set(address, name)
    }
  }

  /** Clears its address mappings, so that addresses are reassigned. `quietly` leaves connections hanging instead of resetting them. */
  restart({ quietly = false } = {}) {
    if (quietly) this.freeze()
    else for (const socket of this.#links.keys()) sendReset(socket)
    this.#addressOf.clear()
    this.#nameOf.clear()
    this.#next = 0
  }

  freeze() {
    for (const link of this.#links.values()) link.freeze()
  }

  answer(bytes) {
    const { query, name, type } = parseQuestion(bytes)
    const isProbe = name.startsWith('fakeip-probe-')
    if (type === 'A' && name.endsWith('-0.example.com')) this.probeCount++
    if (type === 'A' && !isProbe) this.lookups.push(name)
    if (isProbe && this.adServers)
      return encodeResponse(query, type === 'A' ? [this.adServers[this.#next++ % this.adServers.length]] : [])
    if (this.isHung) return undefined
    const defaultEntry = this.range
      ? [this.getFakeAddress(name), ...(this.range6 ? [this.#getFakeAddress6(name)] : [])]
      : this.#testbed.getLanAnswer(name)
    const entry = this.answers.get(isProbe ? PROBES : name) ?? defaultEntry
    if (Array.isArray(entry)) for (const address of entry) this.mappings?.set(address, name)
    return encodeResponse(query, entry, { ttl: 1 })
  }

  owns(address) {
    return this.#nameOf.has(address)
  }

  /** The real address behind a fake one. */
  getRealAddress(address) {
    return this.owns(address) ? this.#findTarget(this.#nameOf.get(address)).host : undefined
  }

  accept(socket, address, port) {
    this.relay(socket, this.#nameOf.get(address), port)
  }

  /** Relays to the name in the first bytes. */
  sniff(socket, port, onNoName) {
    socket.once('data', chunk => {
      const [name] = /(wiki\.split|(fakeip-probe-[\w-]+\.)?example)\.com/.exec(chunk) ?? []
      socket.pause().unshift(chunk)
      if (name) this.relay(socket, name, port)
      else onNoName()
      socket.resume()
    })
  }

  /** The same proxy's HTTP port, for `HTTPS_PROXY`. */
  createHttpServer() {
    return createServer((incoming, response) => {
      const url = new URL(incoming.url)
      this.httpRequests.push(url.host)
      if (this.getRefusalStatus(url.host)) return response.writeHead(this.getRefusalStatus(url.host)).end()
      const upstream = request({
        ...this.#findTarget(url.hostname, url.port || 80),
        path: url.pathname,
        headers: incoming.headers,
        agent: false,
      })
      upstream
        .on('response', reply => reply.pipe(response.writeHead(reply.statusCode, reply.headers)))
        .on('error', () => response.destroy())
        .end()
    }).on('connect', (incoming, socket) => {
      const url = new URL(`tunnel://${incoming.url}`)
      if (!this.#testbed.isResolver(url.hostname)) this.httpRequests.push(incoming.url)
      if (this.getRefusalStatus(incoming.url))
        return socket.on('error', ignore).end(`HTTP/1.1 ${this.getRefusalStatus(incoming.url)} No\r\n\r\n`)
      socket.on('error', ignore).write('HTTP/1.1 200 Connected\r\n\r\n')
      this.relay(socket, url.hostname.replace(/^\[|\]$/g, ''), url.port)
    })
  }

  #getFakeAddress6(name) {
    const [, , high, low] = this.getFakeAddress(name).split('.').map(Number)
    const address = `${this.range6}::${((high << 8) | low).toString(16)}`
    this.#nameOf.set(address, name)
    return address
  }

  relay(socket, name, port) {
    const target = this.#findTarget(name, port)
    if (!target.host) return socket.destroy()
    this.#links.set(
      socket.on('close', () => this.#links.delete(socket)),
      splice(socket, target),
    )
  }

  #findTarget(name, port) {
    const entry = isIP(name) ? [name] : this.#testbed.getLanAnswer(name)
    const [host] = [entry.A ?? entry].flat().filter(address => isIP(address))
    return { host, port: Number(port), ...(isIPv4(host ?? '') && { localAddress: RELAY }) }
  }
}
