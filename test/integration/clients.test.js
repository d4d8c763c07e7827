// Every HTTP client through its adapter, from a packed tarball outside the checkout.
import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { createServer } from 'node:https'
import { before, test } from 'node:test'
import { readCredentials } from '../testbed/certificates.js'
import { TESTBED_DIRECTORY } from '../testbed/enter.js'
import { AGENT_CLIENTS, createProject } from '../testbed/project.js'
import { describeTestbed, testbed } from '../testbed/suite.js'
import { LAN, SECRET, SITE } from '../testbed/testbed.js'
import { listen } from '../testbed/wire.js'

/** Each function runs in the project, and resolves to the text at `url`. `adapters` is empty for an unguarded run. */
const CLIENTS = {
  'node:http and node:https': async (url, { agent }) => {
    const { get } = await import(`node:${new URL(url).protocol.slice(0, -1)}`)
    const response = await new Promise((resolve, reject) => get(url, { agent }, resolve).on('error', reject))
    return (await response.toArray()).join('')
  },
  axios: async (url, { agent }) => {
    const { default: axios } = await import('axios')
    return (await axios.get(url, { httpAgent: agent, httpsAgent: agent, proxy: false })).data
  },
  got: async (url, { agent }) => {
    const { default: got } = await import('got')
    return got(url, { agent: { http: agent, https: agent }, retry: { limit: 0 } }).text()
  },
  'node-fetch': async (url, { agent }) => {
    const { default: fetch } = await import('node-fetch')
    return (await fetch(url, { agent })).text()
  },
  ws: async (url, { agent }) => {
    const socket = new (await import('ws')).WebSocket(url, { agent, followRedirects: true })
    const message = await new Promise((resolve, reject) => socket.on('message', resolve).on('error', reject))
    socket.terminate()
    return String(message)
  },
  "Node's WebSocket": async (url, { dispatcher }) => {
    const socket = new WebSocket(url, { dispatcher })
    const { data } = await new Promise(resolve => Object.assign(socket, { onmessage: resolve, onerror: resolve }))
    socket.close()
    return data ?? 'WEB_BLOCKED_URL'
  },
}

describeTestbed('HTTP clients', () => {
  let project
  before(async () => {
    project = await createProject({ undici: null, linked: AGENT_CLIENTS })
  })

  function runClient(client, urls, { isGuarded = true, config = {}, env } = {}) {
    const use = `async ({ createAgent, createDispatcher }) => {
      const config = ${JSON.stringify(config)}
      const adapters = ${isGuarded} ? { agent: createAgent(config), dispatcher: createDispatcher(config) } : {}
      const results = []
      for (const url of ${JSON.stringify(urls)}) results.push(await (${client})(url, adapters).catch(error => error.code ?? error.message))
      return results
    }`
    return project.run(use, { env })
  }

  for (const [name, client] of Object.entries(CLIENTS)) {
    test(`${name}: public pages load, and private services get no request`, async () => {
      testbed.publicZone.set('lan.inside.com', [LAN])
      const isWebSocket = /^ws|WebSocket/.test(name)
      const redirect =
        isWebSocket || name.startsWith('node:') ? [] : ['https://a.pages.com/redirect?to=http://127.0.0.1/']
      const privateUrls = ['http://127.0.0.1/', 'https://lan.inside.com/', 'http://[::1]:3000/', ...redirect]
      const splitHorizonUrl = testbed.addSplitHorizon()
      const publicUrls = [
        'https://a.pages.com/',
        'http://a.pages.com/',
        splitHorizonUrl,
        splitHorizonUrl.replace('https', 'http'),
      ]
      for (const env of [{}, { HTTPS_PROXY: testbed.httpProxy, HTTP_PROXY: testbed.httpProxy }]) {
        const results = await runClient(client, [...publicUrls, ...privateUrls], { env })
        for (const text of results.slice(0, publicUrls.length)) assert.match(text, /^public page of /)
        assert.deepEqual(
          [results.slice(publicUrls.length), testbed.canaryHits],
          [privateUrls.map(() => 'WEB_BLOCKED_URL'), []],
        )
      }
      const targets = [...privateUrls, splitHorizonUrl]
      assert.deepEqual(
        await runClient(client, targets, { isGuarded: false }),
        targets.map(() => SECRET),
      )
    })
  }

  test('bursts of 50 new TLS connections all reach the agent, though session tickets are still arriving', async () => {
    const urls = Array.from({ length: 200 }, (_, index) => `https://n${index}.pages.com/`)
    const use = `async ({ createAgent }) => {
      const [agent, urls, pages] = [createAgent(), ${JSON.stringify(urls)}, []]
      const readPage = url => (${CLIENTS.got})(url, { agent }).catch(String)
      while (urls.length > 0) pages.push(...(await Promise.all(urls.splice(0, 50).map(readPage))))
      return pages
    }`
    assert.deepEqual(
      (await project.run(use)).filter(text => !text.startsWith('public page')),
      [],
    )
  })

  test('a connection that is discarded at the end of its handshake does not crash Node', async () => {
    // The SNI probes fail at once and confirm nothing, so the connector waits for the slower handshake.
    testbed.sniffs = true
    testbed.lanRtt = 300
    testbed.lanZone.set('example.com', 'NXDOMAIN')
    const url = testbed.addSplitHorizon()
    const [page] = await runClient(CLIENTS['node:http and node:https'], [url])
    assert.deepEqual([page, testbed.canaryHits], [`public page of ${new URL(url).host}`, []])
  })

  test('the agent reuses a connection, decides each request again, and refuses to be bypassed', async () => {
    testbed.publicZone.set('move.pages.com', { A: [SITE], ttl: 0 })
    testbed.onSiteHit = () => testbed.siteHits.length === 2 && testbed.publicZone.set('move.pages.com', [LAN])
    const results = await runClient(CLIENTS['node:http and node:https'], Array(3).fill('https://move.pages.com/'))
    assert.deepEqual([results.at(-1), testbed.siteHits.length, testbed.dials.length], ['WEB_BLOCKED_URL', 2, 1])
    const errors = await project.run(({ createAgent }) => {
      const { get } = process.getBuiltinModule('http')
      const bypasses = [{ socketPath: '/var/run/docker.sock' }, { host: 'a.pages.com', path: 'http://127.0.0.1/' }]
      return Promise.all(
        bypasses.map(
          options =>
            new Promise(resolve =>
              get({ ...options, agent: createAgent() }).on('error', error => resolve(error.message)),
            ),
        ),
      )
    })
    assert.match(errors.join('\n'), /does not connect to a socketPath\n.*"proxy: false" in axios/)
  })

  test('every adapter takes a custom CA and a client certificate, streams both bodies, and can be closed', async t => {
    const ca = readFileSync(process.env.NODE_EXTRA_CA_CERTS, 'utf8')
    const serverOptions = { ...readCredentials(TESTBED_DIRECTORY, 'site'), ca, requestCert: true }
    const server = createServer(serverOptions, (request, response) => request.pipe(response))
    await listen(server, 9443, SITE)
    t.after(() => server.close())
    const { cert, key } = readCredentials(TESTBED_DIRECTORY, 'canary')
    const env = { NODE_EXTRA_CA_CERTS: '', TLS: JSON.stringify({ ca, cert: String(cert), key: String(key) }) }
    const results = await project.run(
      async ({ createAgent, createDispatcher, createFetch }) => {
        const { PassThrough, Readable } = process.getBuiltinModule('stream')
        const url = 'https://93.184.216.34:9443/'
        // Each resolves to the response's stream while `body` is still open.
        const senders = [
          [
            createFetch,
            (fetch, body) =>
              fetch(url, { method: 'POST', body, duplex: 'half' }).then(response => Readable.fromWeb(response.body)),
          ],
          [
            createDispatcher,
            (dispatcher, body) =>
              dispatcher.request({ origin: url, path: '/', method: 'POST', body }).then(response => response.body),
          ],
          [
            createAgent,
            (agent, body) =>
              new Promise((resolve, reject) =>
                body.pipe(
                  process
                    .getBuiltinModule('https')
                    .request(url, { agent, method: 'POST' }, resolve)
                    .on('error', reject),
                ),
              ),
          ],
        ]
        async function sendEcho(send, adapter) {
          const body = new PassThrough().on('error', () => {})
          body.write('first ')
          const response = await send(adapter, body)
          body.end('second')
          return Buffer.concat(await response.toArray()).toString()
        }
        const outcomes = []
        for (const [create, send] of senders) {
          const tls = JSON.parse(process.env.TLS)
          const adapter = create({}, { tls })
          const tryEcho = sender => sendEcho(send, sender).catch(() => 'failed')
          outcomes.push(
            await tryEcho(create()),
            await tryEcho(create({}, { tls: { ca: tls.ca } })),
            await tryEcho(adapter),
          )
          await (adapter.close ?? adapter.destroy).call(adapter)
          outcomes.push(await tryEcho(adapter))
        }
        return outcomes
      },
      { env },
    )
    assert.deepEqual(results, Array(3).fill(['failed', 'failed', 'first second', 'failed']).flat())
  })

  test("createAgent applies a request's own TLS checks, also beside a pooled connection", async () => {
    testbed.publicZone.set('a.b.pages.com', [SITE])
    const outcomes = await project.run(async ({ createAgent }) => {
      const { get } = process.getBuiltinModule('https')
      const { createSecureContext } = process.getBuiltinModule('tls')
      const agent = createAgent()
      const send = (url, options) =>
        new Promise(resolve => {
          const onResponse = response => response.resume().on('close', () => setImmediate(resolve, response.statusCode))
          get(url, { agent, ...options }, onResponse).on('error', error => resolve(error.code ?? error.message))
        })
      const url = 'https://a.pages.com/'
      return [
        await send(url),
        await send(url, { checkServerIdentity: () => undefined }),
        await send(url, { checkServerIdentity: () => new Error('wrong fingerprint') }),
        await send(url, { secureContext: createSecureContext({ ca: [] }) }),
        await send(url, { maxVersion: 'TLSv1.2', ciphers: 'PSK' }),
        await send('https://a.b.pages.com/', { checkServerIdentity: () => undefined }),
      ]
    })
    assert.deepEqual(outcomes.slice(0, 3), [200, 200, 'wrong fingerprint'])
    assert.match(
      outcomes.slice(3).join(' '),
      /^(UNABLE_TO|SELF_SIGNED)\w+ (ERR_SSL\w+|EPROTO) ERR_TLS_CERT_ALTNAME_INVALID$/,
    )
  })
})
