// Real v2ray connects to the name that it sniffs. Real servers must accept the preambles that hide the name from it.
import assert from 'node:assert/strict'
import { createServer } from 'node:https'
import { createServer as createTcpServer } from 'node:net'
import { after, before, beforeEach, test } from 'node:test'
import { readCredentials } from '../testbed/certificates.js'
import { Dsh } from '../testbed/dsh.js'
import { TESTBED_DIRECTORY } from '../testbed/enter.js'
import { createTempDirectory } from '../testbed/install.js'
import { CRLF_REJECTIONS, SECRET, SITE } from '../testbed/testbed.js'
import { PROBES } from '../testbed/proxy.js'
import { prepareNetwork, Proxies, waitForPort, writeConfig } from '../testbed/real-proxies.js'
import { assertPage, testbed, describeTestbed } from '../testbed/suite.js'
import { ignore, listen, splice } from '../testbed/wire.js'

/** Outside the TUN. */
const UNSNIFFED = '93.184.216.40'

/** Runs in DSH. Its event loop is blocked for 400 ms when the next TCP connection opens. */
function blockOnNextConnection({ require }) {
  const { subscribe, unsubscribe } = require('node:diagnostics_channel')
  subscribe('net.client.socket', function block() {
    unsubscribe('net.client.socket', block)
    setImmediate(() => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 400))
  })
}

describeTestbed('a proxy that sniffs, with no fake addresses', () => {
  const programs = new Proxies()
  let unguarded, guarded

  function addRebindingName(name) {
    testbed.proxy.assign(name, [SITE])
    testbed.addSplitHorizon(name, '127.0.0.1')
  }

  before(async () => {
    await prepareNetwork(testbed)
    await programs.startV2ray({ sniffs: true })
    await programs.startTun('198.18.0.0/15')
    testbed.proxy.range = undefined
    unguarded = await Dsh.start({ spec: null, guardless: true })
    guarded = await Dsh.start()
  })
  beforeEach(() => {
    testbed.proxy.range = undefined
    return guarded.reset()
  })
  after(() => Promise.all([unguarded?.stop(), guarded?.stop()]).finally(() => programs.stop()))

  test('a name that rebinds reads localhost with no guard, and the public page with it', async () => {
    addRebindingName('rebind.inside.com')
    assertPage(await guarded.fetch('http://rebind.inside.com/'))
    assert.deepEqual([testbed.canaryHits, testbed.getQueriedNames()], [[], []])
    assert.equal((await unguarded.fetch('http://rebind.inside.com/')).text, SECRET)
  })

  test('where only some names are faked, that holds before and after each probe', async () => {
    testbed.proxy.assign(PROBES, 'NXDOMAIN')
    for (const [round, address] of ['151.101.1.1', '142.251.37.14', '104.16.0.1'].entries()) {
      testbed.proxy.assign(`faked-${round}.pages.com`, [`198.18.0.${round + 50}`])
      testbed.proxy.assign(`probed-${round}.pages.com`, [address])
      addRebindingName(`rebind-${round}.inside.com`)
      for (const name of [`faked-${round}.pages`, `probed-${round}.pages`, `rebind-${round}.inside`]) {
        assertPage(await guarded.fetch(`http://${name}.com/`))
      }
    }
    assert.deepEqual(testbed.canaryHits, [])
  })

  for (const rejection of Object.keys(CRLF_REJECTIONS)) {
    test(`a server that answers the leading CRLF with "${rejection}" is still reached`, async () => {
      addRebindingName('strict.inside.com')
      testbed.crlfRejection = rejection
      assertPage(await guarded.fetch('http://strict.inside.com/'))
      assert.deepEqual([testbed.canaryHits, testbed.siteHits.length], [[], 1])
    })
  }

  test("Go's server, in Caddy, loads after an OPTIONS probe", async () => {
    const config = `{\nadmin off\n}\nhttp://go.inside.com:8081 {\nrespond "public page of Caddy"\n}\n`
    const env = { HOME: createTempDirectory('caddy') }
    programs.spawn(['caddy', 'run', '--config', writeConfig('Caddyfile', config)], { env: { ...process.env, ...env } })
    await waitForPort(8081)
    // The sniffer would find no such name.
    testbed.proxy.assign('go.inside.com', [SITE])
    assertPage(await guarded.fetch('http://go.inside.com:8081/'))
    assert.ok((await unguarded.fetch('http://go.inside.com:8081/')).error)
  })

  test("Python's server, which keeps no connection, loads after a delayed write", async () => {
    const page = writeConfig('page.txt', 'public page of Python')
    programs.spawn(['python3', '-m', 'http.server', '8082', '--directory', page.replace('page.txt', '')])
    await waitForPort(8082)
    testbed.proxy.assign('python.inside.com', [SITE])
    for (let round = 0; round < 2; round++) assertPage(await guarded.fetch('http://python.inside.com:8082/page.txt'))
    assert.ok((await unguarded.fetch('http://python.inside.com:8082/page.txt')).error)
  })

  for (const [mode, systemAnswer] of [
    ['real-ip', SITE],
    ['auto', '198.18.0.40'],
  ]) {
    test(`in ${mode}, the pin holds for the system answer ${systemAnswer}, also with a blocked event loop`, async () => {
      for (const isBlocked of [false, true]) {
        const url = testbed.addSplitHorizon()
        testbed.proxy.assign(new URL(url).hostname, [SITE])
        assert.equal((await unguarded.fetch(url)).text, SECRET)
        testbed.canaryHits = []

        testbed.proxy.assign(new URL(url).hostname, [systemAnswer])
        await guarded.reset({ mode })
        if (isBlocked) await guarded.run(blockOnNextConnection)
        const result = await guarded.fetch(url)
        assert.deepEqual(testbed.canaryHits, [])
        assertPage(result)
      }
    })
  }

  test('a server that resets an unknown SNI is distinguished from a sniffer, and gets no delayed write', async t => {
    const firstChunks = []
    const server = createTcpServer(socket => {
      socket.on('error', ignore).once('data', chunk => {
        if (chunk.includes('example.com')) return socket.resetAndDestroy()
        firstChunks.push(chunk.length)
        splice(socket.pause(), { host: UNSNIFFED, port: 443 })
        socket.unshift(chunk)
        socket.resume()
      })
    })
    await listen(server, 8445, UNSNIFFED)
    const exampleSite = createServer(readCredentials(TESTBED_DIRECTORY, 'site'))
    await listen(exampleSite, 8445, testbed.getPublicAnswer('example.com')[0])
    t.after(() => [server, exampleSite].forEach(each => each.close()))
    testbed.proxy.assign('envoy.pages.com', ['198.18.0.41'])
    testbed.publicZone.set('envoy.pages.com', [UNSNIFFED])
    assertPage(await guarded.fetch('https://envoy.pages.com:8445/'))
    assert.ok(firstChunks.length === 1 && firstChunks[0] > 1, `first chunks of ${firstChunks} bytes`)
  })

  test('HAProxy routes a pinned request by its name, with a sniffer in between or none', async () => {
    const startBackend = (status, text) => {
      const serve = (_, response) => response.writeHead(status, { 'content-type': 'text/plain' }).end(text)
      return listen(createServer(readCredentials(TESTBED_DIRECTORY, 'site'), serve))
    }
    const config = `defaults\n mode tcp\n timeout connect 5s\n timeout client 5s\n timeout server 5s
      frontend front\n bind :8444\n tcp-request inspect-delay 5s
        tcp-request content accept if { req.ssl_hello_type 1 }
        use_backend wiki if { req.ssl_sni -m end .split.com }\n default_backend other
      backend wiki\n server one 127.0.0.1:${await startBackend(200, 'public page of the wiki')}
      backend other\n server one 127.0.0.1:${await startBackend(404, 'another backend')}\n`
    programs.spawn(['haproxy', '-db', '-f', writeConfig('haproxy.cfg', config)])
    await waitForPort(8444)

    testbed.proxy.range = '198.19'
    for (const [name, address] of Object.entries({ 'plain.split.com': UNSNIFFED, 'sniffed.split.com': SITE })) {
      testbed.publicZone.set(name, [address])
      testbed.lanZone.set(name, 'NXDOMAIN')
      assertPage(await guarded.fetch(`https://${name}:8444/`))
    }
  })
})
