// A public resolver that speaks DoH, DoT, TCP and UDP, with injectable faults.
import { createServer as createHttpServer } from 'node:http'
import { createSecureServer } from 'node:http2'
import { createServer as createTcpServer } from 'node:net'
import { createServer as createTlsServer } from 'node:tls'
import packet from 'dns-packet'
import { readCredentials } from './certificates.js'
import { parseQuestion, encodeResponse, serveStream, serveUdp } from './dns.js'
import { TESTBED_DIRECTORY } from './enter.js'
import { ignore, listen, sendReset, splice } from './wire.js'

const createAlias = (name, data) => ({ name, type: 'CNAME', ttl: 60, data })

/** Faults in the DNS message. Those of the connection and of HTTP are defined below. */
const BAD_REPLIES = {
  mute: () => undefined,
  garbage: () => Buffer.from('this is no DNS message, though it is long enough for a header'),
  'block page': () => Buffer.from('<html><body>This site is blocked.</body></html>'),
  oversized: () => Buffer.alloc(200_000),
  'cut short': (query, entry) => encodeResponse(query, entry).subarray(0, -3),
  truncated: query => encodeResponse(query, [], { flags: packet.TRUNCATED_RESPONSE }),
  'wrong question': query =>
    encodeResponse({ ...query, questions: [{ ...query.questions[0], name: 'other.pages.com' }] }, ['93.184.216.34']),
  'wrong owner': query =>
    encodeResponse(query, [], { answers: [{ name: 'other.pages.com', type: 'A', ttl: 60, data: '93.184.216.34' }] }),
  'alias loop': query =>
    encodeResponse(query, [], {
      answers: [
        createAlias(query.questions[0].name, 'loop.pages.com'),
        createAlias('loop.pages.com', query.questions[0].name),
      ],
    }),
}

/** OpenSSL's own, which accept X25519 without a retry as public resolvers do. A system's settings may prefer others. */
const GROUPS = 'DEFAULT'

export class Resolver {
  #testbed
  #ports = {}
  #links = new Map()
  #sessions = new Set()

  constructor(testbed, address) {
    this.#testbed = testbed
    this.address = address
    this.reset()
  }

  reset() {
    this.fault = undefined
    this.rtt = 0
    /** Delays DoH answers for A. */
    this.delayOfA = 0
    /** An HTTP status, or 'reset', for DoH queries for A alone. */
    this.faultOfA = undefined
    /** 'http/1.1' or 'no ALPN', as behind TLS inspection. */
    this.inspection = undefined
    this.contentType = 'application/dns-message'
    /** Answers that differ from `publicZone`. */
    this.zone = new Map()
    this.queries = []
    this.onQuery = undefined
    this.connections = 0
  }

  get open() {
    return this.#links.size
  }

  /** The distinct names that it received. */
  get names() {
    return [...new Set(this.queries.map(({ name }) => name))]
  }

  async start() {
    const createDohServer = name =>
      createSecureServer({
        ...readCredentials(TESTBED_DIRECTORY, name),
        ecdhCurve: GROUPS,
        settings: { maxConcurrentStreams: 100 },
      })
        .on('session', session =>
          this.#sessions.add(session.on('error', ignore).on('close', () => this.#sessions.delete(session))),
        )
        .on('stream', stream => this.#serveHttp(stream))
    this.#ports = {
      443: await listen(createDohServer('resolver')),
      853: await listen(
        createTlsServer(readCredentials(TESTBED_DIRECTORY, 'resolver'), socket =>
          serveStream(socket, bytes => this.#answer(bytes, 'tls')),
        ),
      ),
      53: await listen(createTcpServer(socket => serveStream(socket, bytes => this.#answer(bytes, 'tcp')))),
      'http/1.1': await listen(this.#createInspected(['http/1.1'])),
      'no ALPN': await listen(this.#createInspected(undefined)),
      impostor: await listen(createDohServer('site')),
    }
    await serveUdp(this.address, bytes =>
      this.#testbed.hijacksUdp ? this.#testbed.proxy.answer(bytes) : this.#answer(bytes, 'udp'),
    )
  }

  accept(socket, port) {
    this.connections++
    if (this.fault === 'reset') return sendReset(socket)
    const link = splice(
      socket,
      {
        host: '127.0.0.1',
        port: this.#ports[this.fault === 'wrong certificate' ? 'impostor' : (this.inspection ?? port)],
      },
      this.rtt,
    )
    this.#links.set(
      socket.on('close', () => this.#links.delete(socket)),
      link,
    )
    if (this.fault === 'stall') link.freeze()
  }

  /** Open connections stop carrying bytes, without a FIN or a reset. */
  freeze() {
    for (const link of this.#links.values()) link.freeze()
  }

  disconnect() {
    for (const socket of this.#links.keys()) sendReset(socket)
  }

  goAway() {
    for (const session of this.#sessions) session.close()
  }

  #createInspected(ALPNProtocols) {
    const http = createHttpServer(async (request, response) => {
      const reply = this.#answer(Buffer.concat(await request.toArray()), 'http/1.1')
      if (reply) response.setHeader('content-type', this.contentType).end(reply)
    })
    return createTlsServer({ ...readCredentials(TESTBED_DIRECTORY, 'resolver'), ALPNProtocols }, socket =>
      http.emit('connection', socket),
    )
  }

  #serveHttp(stream) {
    const chunks = []
    stream
      .on('error', ignore)
      .on('data', chunk => chunks.push(chunk))
      .on('end', () => {
        if (stream.destroyed || stream.closed) return
        if (this.fault === 'goaway') return stream.session.destroy(undefined, 2)
        const reply = this.#answer(Buffer.concat(chunks), 'https')
        if (!reply) return
        const fault = (this.queries.at(-1).type === 'A' && this.faultOfA) || this.fault
        if (fault === 'reset') return stream.close(2)
        stream.respond({
          ':status': typeof fault === 'number' ? fault : 200,
          'content-type': fault === 'block page' ? 'text/html' : this.contentType,
        })
        if (this.delayOfA && this.queries.at(-1).type === 'A') setTimeout(() => stream.end(reply), this.delayOfA)
        else stream.end(reply)
      })
  }

  #answer(bytes, transport) {
    const { query, name, type } = parseQuestion(bytes)
    this.queries.push({ name, type, transport })
    this.onQuery?.()
    const entry = this.zone.get(name) ?? this.#testbed.getPublicAnswer(name)
    const fault = this.fault === 'truncated over udp' && transport === 'udp' ? 'truncated' : this.fault
    return (BAD_REPLIES[fault] ?? encodeResponse)(query, entry)
  }
}
