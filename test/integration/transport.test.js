// Servers that misbehave, against real DSH. An uncaught error ends DSH, and an unhandled rejection fails `stop`.
import assert from 'node:assert/strict'
import { cpSync } from 'node:fs'
import { createServer as createHttpServer } from 'node:http'
import { constants, createSecureServer, createServer as createHttp2Server } from 'node:http2'
import { connect, createServer } from 'node:net'
import { join } from 'node:path'
import { test } from 'node:test'
import { createServer as createTlsServer } from 'node:tls'
import { readCredentials } from '../testbed/certificates.js'
import { TESTBED_DIRECTORY } from '../testbed/enter.js'
import { createHome } from '../testbed/install.js'
import { getUndiciDirectory } from '../testbed/project.js'
import { createRandom } from '../testbed/random.js'
import {
  assertPage,
  assertRefused,
  describeDsh,
  describeTestbed,
  startDsh,
  testbed,
  waitUntil,
} from '../testbed/suite.js'
import { SITE } from '../testbed/testbed.js'
import { ignore, listen, sendReset } from '../testbed/wire.js'

const PAGE = 'public page of the test'
const FRAME = { RST_STREAM: 3, SETTINGS: 4, PUSH_PROMISE: 5, GOAWAY: 7 }

const getCredentials = () => readCredentials(TESTBED_DIRECTORY, 'site')
const servePage = (_request, response) => response.writeHead(200, { 'content-type': 'text/plain' }).end(PAGE)

/** Serves at the public site's address until the test ends, and returns the URL. */
async function serveSite(t, server, scheme = 'https') {
  const port = await listen(server.on('sessionError', ignore), 0, SITE)
  t.after(() => void server.close())
  return `${scheme}://a.pages.com:${port}/`
}

function encodeFrame(type, { flags = 0, stream = 0, payload = [] } = {}) {
  return Buffer.from([0, 0, payload.length, type, flags, 0, 0, 0, stream, ...payload])
}

/** A TLS server that negotiates HTTP/2, and leaves the rest to `onConnection`. */
function createRawHttp2Server(onConnection) {
  return createTlsServer({ ...getCredentials(), ALPNProtocols: ['h2'] }, socket =>
    onConnection(socket.on('error', ignore)),
  )
}

function relay(socket, port) {
  const upstream = connect(port, '127.0.0.1').on('error', ignore).unref()
  socket.pipe(upstream).on('close', () => socket.end())
  return upstream
}

describeDsh('HTTP/2', {}, host => {
  test('50 parallel pages of one site use one connection, cold and warm, and each gets its own decision', async () => {
    testbed.http2 = true
    testbed.rtt = 40
    await host.dsh.configure({ log: true })
    for (let round = 0; round < 2; round++) {
      for (const result of await host.dsh.fetchAll(Array(50).fill('https://a.pages.com/'))) assertPage(result)
    }
    const countDecisions = () => host.dsh.messages.filter(line => line.includes('allowed a.pages.com:443')).length
    await waitUntil(() =>
      assert.deepEqual([testbed.dials.length, testbed.siteHits.length, countDecisions()], [1, 100, 100]),
    )
    testbed.proxy.assign('a.pages.com', ['192.168.1.1'])
    for (const result of await host.dsh.fetchAll(Array(50).fill('https://a.pages.com/'))) assertRefused(result)
  })

  test('a GOAWAY before the first request is served costs no page', async t => {
    const port = await listen(createHttp2Server(servePage))
    let connectionCount = 0
    const server = createRawHttp2Server(socket => {
      if (connectionCount++ > 0) return relay(socket, port).pipe(socket)
      const frames = [encodeFrame(FRAME.SETTINGS), encodeFrame(FRAME.GOAWAY, { payload: Array(8).fill(0) })]
      socket.once('data', () => socket.write(Buffer.concat(frames)))
    })
    assertPage(await host.dsh.fetch(await serveSite(t, server)))
    assert.equal(connectionCount, 2)
  })

  test('HTTP_1_1_REQUIRED is retried over HTTP/1.1, and remembered', async t => {
    const versions = []
    const server = createSecureServer({ ...getCredentials(), allowHTTP1: true }, (request, response) => {
      versions.push(request.httpVersion)
      if (request.stream) request.on('error', ignore).stream.close(constants.NGHTTP2_HTTP_1_1_REQUIRED)
      else servePage(request, response)
    })
    const url = await serveSite(t, server)
    for (let round = 0; round < 2; round++) assertPage(await host.dsh.fetch(url))
    assert.deepEqual(versions, ['2.0', '1.1', '1.1'])
  })

  test('a 421 on a pooled connection is retried on a new one', async t => {
    const usedSessions = new Set()
    const server = createSecureServer(getCredentials(), (request, response) => {
      if (usedSessions.has(request.stream.session)) return response.writeHead(421).end()
      usedSessions.add(request.stream.session)
      servePage(request, response)
    })
    const url = await serveSite(t, server)
    for (let round = 0; round < 2; round++) assertPage(await host.dsh.fetch(url))
    assert.equal(usedSessions.size, 2)
  })
})

for (const undici of [6, 7]) {
  describeTestbed(`with undici ${undici} in the profile`, () => {
    test('pages load, and no server ends DSH', async t => {
      const install = createHome()
      cpSync(getUndiciDirectory(undici), join(install.profileDirectory, 'node_modules/undici'), { recursive: true })
      const dsh = await startDsh(t, { install })
      const closing = await serveSite(
        t,
        createRawHttp2Server(socket => socket.destroy()),
      )
      const pushFrames = [
        encodeFrame(FRAME.SETTINGS),
        encodeFrame(FRAME.PUSH_PROMISE, { flags: 4, stream: 1, payload: [0, 0, 0, 2, 0x82, 0x87, 0x84, 0x01, 1, 97] }),
        encodeFrame(FRAME.RST_STREAM, { stream: 2, payload: [0, 0, 0, 2] }),
      ]
      const pushing = await serveSite(
        t,
        createRawHttp2Server(socket => socket.once('data', () => socket.end(Buffer.concat(pushFrames)))),
      )
      for (let round = 0; round < 15; round++) {
        for (const { type } of await dsh.fetchAll([closing, pushing])) assert.equal(type, 'WebError')
      }

      const methods = []
      const firewall = createHttpServer(({ method }, response) => {
        methods.push(method)
        response.writeHead(403, { 'content-type': 'text/plain', connection: 'close' }).end('x'.repeat(1 << 16))
      })
      const { statusCode, text } = await dsh.fetch(await serveSite(t, firewall, 'http'))
      assert.deepEqual([statusCode, text.length, methods], [403, 1 << 16, ['GET', 'OPTIONS', 'OPTIONS']])
      assertPage(await dsh.fetch('https://a.pages.com/'))
    })
  })
}

const FAULTS = {
  cut: socket => socket.end(),
  reset: socket => (socket.encrypted ? socket.destroy() : sendReset(socket)),
  garble: (socket, rest, random) =>
    socket.write(rest.map(byte => (random() < 0.3 ? Math.floor(random() * 256) : byte))),
}

/** Relays `socket` to `port`, and applies `fault` once `offset` bytes have been sent back. */
function injectFault(socket, port, { offset, fault, random }) {
  let sentCount = 0
  relay(socket.on('error', ignore), port).on('data', chunk => {
    const index = offset - sentCount
    sentCount += chunk.length
    if (index < 0 || index >= chunk.length) return socket.write(chunk)
    socket.write(chunk.subarray(0, index))
    fault(socket, chunk.subarray(index), random)
  })
}

describeDsh('a connection that is cut, reset or garbled', { defaults: { timeoutMs: 2000 } }, host => {
  const serveChunks = (_request, response) => {
    response.writeHead(200, { 'content-type': 'text/plain' }).write(PAGE)
    response.end('.'.repeat(40))
  }
  // `length` is about the number of bytes up to the end of the third response.
  const STAGES = {
    'plain HTTP/1.1': { scheme: 'http', createOrigin: () => createHttpServer(serveChunks), length: 700 },
    'HTTP/1.1 inside TLS': { protocol: 'http/1.1', createOrigin: () => createHttpServer(serveChunks), length: 700 },
    'HTTP/2 inside TLS': { protocol: 'h2', createOrigin: () => createHttp2Server(serveChunks), length: 350 },
    'the TLS records': { createOrigin: () => createSecureServer(getCredentials(), serveChunks), length: 6000 },
  }

  for (const [stage, { scheme, protocol, createOrigin, length }] of Object.entries(STAGES)) {
    test(`at any offset of ${stage} ends in a page or an error`, async t => {
      const port = await listen(createOrigin().on('sessionError', ignore))
      const random = createRandom(stage)
      const results = []
      for (const fault of Object.values(FAULTS)) {
        const visits = Array.from({ length: 25 }, async (_, index) => {
          const plan = { fault, offset: Math.floor(((index + random()) * length) / 25), random: createRandom(index) }
          const onConnection = socket => injectFault(socket, port, plan)
          const tlsOptions = { ...getCredentials(), ALPNProtocols: [protocol] }
          const url = await serveSite(
            t,
            protocol ? createTlsServer(tlsOptions, onConnection) : createServer(onConnection),
            scheme,
          )
          return [await host.dsh.fetch(url), ...(await host.dsh.fetchAll([url, url]))]
        })
        results.push(...(await Promise.all(visits)).flat())
      }
      const errors = results.filter(({ error }) => error)
      assert.deepEqual(
        errors.filter(({ type }) => type !== 'WebError'),
        [],
      )
      assert.ok(
        errors.length > 10 && results.length - errors.length > 10,
        `${errors.length} of ${results.length} failed`,
      )
      assert.deepEqual(await host.dsh.run(({ rejections }) => rejections), [])
    })
  }
})
