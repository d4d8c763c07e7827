import assert from 'node:assert/strict'
import { createServer } from 'node:http'
import { createServer as createTcpServer } from 'node:net'
import { test } from 'node:test'
import { setTimeout as sleep } from 'node:timers/promises'
import { CRLF_REJECTIONS, dropPacketsTo, runIp, LAN, SITE } from '../testbed/testbed.js'
import { assertPage, assertRefused, describeDsh, waitUntil, testbed, startDsh } from '../testbed/suite.js'
import { ignore, listen } from '../testbed/wire.js'

const HOSTNAME_MODE = { mode: 'hostname' }

describeDsh('connections', { defaults: HOSTNAME_MODE }, host => {
  for (const http2 of [false, true]) {
    test(`an HTTP/${http2 ? 2 : 1.1} connection serves the next page after a pause, and a config change closes it`, async () => {
      testbed.http2 = http2
      testbed.resolvers.cloudflare.rtt = 30
      assertPage(await host.dsh.fetch('https://kept.pages.com/1'))
      // Longer than undici's default keep-alive timeout.
      await sleep(5000)
      assertPage(await host.dsh.fetch('https://kept.pages.com/redirect?to=/2'))
      assert.deepEqual(
        [testbed.dials.length, testbed.siteHits.length, ':path' in testbed.siteHits[0].headers],
        [1, 3, http2],
      )
      await host.dsh.configure()
      await waitUntil(() => assert.deepEqual([testbed.open.size, testbed.resolvers.cloudflare.open], [0, 0]))
    })
  }

  test('a pooled connection serves only its own origin, at an address that the new decision allows', async () => {
    testbed.publicZone.set('move.pages.com', { A: [SITE], ttl: 0 })
    for (const name of ['move', 'other']) assertPage(await host.dsh.fetch(`http://${name}.pages.com/`))
    testbed.publicZone.set('move.pages.com', { A: ['93.184.216.35'], ttl: 0 })
    assertPage(await host.dsh.fetch('http://move.pages.com/'))
    assert.deepEqual(testbed.dials, [`${SITE}:80`, `${SITE}:80`, '93.184.216.35:80'])
    testbed.publicZone.set('move.pages.com', [LAN])
    assertRefused(await host.dsh.fetch('http://move.pages.com/'))
    assert.equal(testbed.siteHits.length, 3)
  })

  test('a dead address fails over to the next', async t => {
    runIp('route add unreachable 93.184.216.1/32')
    t.after(() => runIp('route delete unreachable 93.184.216.1/32'))
    testbed.publicZone.set('two.pages.com', ['2606:2800:220:1::1', '93.184.216.1', SITE])
    assertPage(await host.dsh.fetch('http://two.pages.com/'))
  })

  for (const end of ['reset', 'silence']) {
    test(`where the first address is accepted and then meets ${end}, the second is tried`, async () => {
      testbed.publicZone.set('two.pages.com', ['93.184.216.1', SITE])
      testbed.connectionFaults.set('93.184.216.1', end)
      for (const url of ['http://two.pages.com/', 'https://two.pages.com:8443/']) assertPage(await host.dsh.fetch(url))
    })
  }

  test('a slow first address is not abandoned for a second that fails', async t => {
    testbed.publicZone.set('far.pages.com', ['93.184.216.2', '2606:2800:220:1::1'])
    testbed.connectionFaults.set('2606:2800:220:1::1', 'reset')
    for (const url of ['http://far.pages.com/', 'https://far.pages.com:8443/']) {
      const stopDropping = dropPacketsTo('93.184.216.2')
      t.after(stopDropping)
      const fetching = host.dsh.fetch(url)
      await waitUntil(() => assert.match(testbed.dials.pop() ?? '', /^2606/))
      stopDropping()
      assertPage(await fetching)
    }
  })

  test('a slow page at one of two addresses is requested once', async () => {
    testbed.publicZone.set('two.pages.com', ['93.184.216.1', SITE])
    assert.deepEqual(
      [(await host.dsh.fetch('http://two.pages.com/once?ms=3500')).text, testbed.siteHits.length],
      ['one-time page', 1],
    )
  })

  for (const rejection of Object.keys(CRLF_REJECTIONS)) {
    test(`a server that answers a leading CRLF with "${rejection}" still serves its page, and is remembered`, async () => {
      testbed.crlfRejection = rejection
      assertPage(await host.dsh.fetch('http://strict.pages.com/'))
      const opened = testbed.dials.length
      // Probes distinguish a rejection from an error page, and silence from slowness.
      assert.equal(opened, 4)
      assertPage(await host.dsh.fetch('http://strict.pages.com/last'))
      assertPage(await host.dsh.fetch('http://strict.pages.com/'))
      assert.deepEqual([testbed.dials.slice(opened), testbed.siteHits.length], [[`${SITE}:80`], 3])
    })
  }

  test('an error page is requested once', async () => {
    for (const status of [404, 503, 400]) {
      assert.equal((await host.dsh.fetch(`http://s${status}.pages.com/status?is=${status}`)).statusCode, status)
    }
    assert.deepEqual(
      testbed.siteHits.map(({ url }) => url.slice(1, 4)),
      ['404', '503', '400'],
    )
  })

  test('a port that browsers block is sent no request', async t => {
    let received = ''
    const server = createTcpServer(socket => socket.on('error', ignore).on('data', chunk => (received += chunk)))
    await listen(server, 25, SITE)
    t.after(() => server.close())
    assert.match((await host.dsh.fetch('http://mail.pages.com:25/')).error, /a port that browsers block/)
    assert.equal(received.trim(), '')
  })

  test('a slow page of an allowed dev server is requested once', async t => {
    let requests = 0
    const server = createServer((request, response) => {
      requests++
      setTimeout(() => response.setHeader('content-type', 'text/plain').end('built'), request.url === '/' ? 0 : 4000)
    })
    const port = await listen(server)
    t.after(() => server.close())
    await host.dsh.configure({ allowHosts: [`localhost:${port}`] })
    for (const path of ['', 'slow'])
      assert.equal((await host.dsh.fetch(`http://localhost:${port}/${path}`)).text, 'built')
    assert.equal(requests, 2)
  })

  test('after a multiplexed connection dies silently, only the first fetch uses it', async () => {
    testbed.http2 = true
    for (const result of await Promise.all(
      Array.from({ length: 6 }, () => host.dsh.fetch('https://six.pages.com/slow?ms=200')),
    ))
      assert.equal(result.text, 'slow page')
    testbed.proxy.freeze()
    assertPage(await host.dsh.fetch('https://six.pages.com/'))
    await waitUntil(() => assert.equal(testbed.open.size, 1))
    for (let round = 0; round < 5; round++) assertPage(await host.dsh.fetch('https://six.pages.com/'))
    assert.equal(testbed.dials.length, 2)
  })

  for (const http2 of [false, true]) {
    test(`a slow one-time link on a pooled HTTP/${http2 ? 2 : 1.1} connection is requested once`, async () => {
      testbed.http2 = http2
      assertPage(await host.dsh.fetch('https://link.pages.com/'))
      assert.equal((await host.dsh.fetch('https://link.pages.com/once?ms=4000')).text, 'one-time page')
      assert.equal(testbed.siteHits.length, 2)
    })
  }

  test('a pooled HTTP/2 connection that answers no ping is replaced', async () => {
    await host.dsh.configure({ ...HOSTNAME_MODE, timeoutMs: 10_000 })
    testbed.http2 = true
    assertPage(await host.dsh.fetch('https://ping.pages.com/'))
    testbed.proxy.freeze()
    // A redirect shows that the server parsed the request, so it needs no probe.
    assertPage(await host.dsh.fetch('https://ping.pages.com/redirect?to=/'))
  })

  test('an HTTP proxy that is not listening is named', async t => {
    testbed.proxy.range = undefined
    const { code, error } = await (
      await startDsh(t, { env: { HTTPS_PROXY: 'http://me:secret@127.0.0.1:7890' } })
    ).fetch('https://a.pages.com/')
    assert.deepEqual(
      [code, error],
      ['WEB_FETCH_CONNECTION_REFUSED', 'web fetch failed: the HTTP proxy is not listening (ECONNREFUSED)'],
    )
  })

  test('an HTTP proxy that requires a password is named, also for plain http', async t => {
    testbed.proxy.range = undefined
    testbed.proxy.getRefusalStatus = () => 407
    const env = { HTTPS_PROXY: testbed.httpProxy, HTTP_PROXY: testbed.httpProxy }
    const dsh = await startDsh(t, { env, config: { allowHosts: ['mine.pages.com'] } })
    for (const url of ['https://a.pages.com/', 'http://a.pages.com/', 'http://mine.pages.com/']) {
      assert.match((await dsh.fetch(url)).error, /the HTTP proxy requires a user name and password \(HTTP 407\)/)
    }
  })

  test('at most 64 are pooled', async () => {
    const results = await host.dsh.run(({ fetch }) =>
      Promise.all(Array.from({ length: 150 }, (_, index) => fetch(`http://many-${index}.pages.com/`))),
    )
    results.forEach(assertPage)
    await waitUntil(() => assert.equal(testbed.open.size, 64))
  })

  test('a slow page on a pooled connection still arrives', async () => {
    assertPage(await host.dsh.fetch('https://slow.pages.com/'))
    assert.equal((await host.dsh.fetch('https://slow.pages.com/slow?ms=3300')).text, 'slow page')
    await waitUntil(() => assert.equal(testbed.open.size, 1))
  })

  test('the https handshake overlaps verification, and no request leaves before the verdict', async () => {
    testbed.setFault('mute')
    const fetching = host.dsh.fetch('https://early.pages.com/')
    await waitUntil(() => assert.equal(testbed.dials.length, 1))
    assertRefused(await fetching, /could not be verified/)
    assert.deepEqual(testbed.siteHits, [])
    testbed.setFault(undefined)
    assertPage(await host.dsh.fetch('https://late.pages.com/'))
    assert.equal(testbed.dials.length, 2)
  })

  test('a refusal reads the same whatever the handshake did, does not wait for it, and closes it', async () => {
    testbed.resolvers.cloudflare.rtt = 50
    // The last handshake never ends, so waiting for it would be a timeout.
    testbed.connectionFaults.set(SITE, 'silence')
    await host.dsh.configure({ ...HOSTNAME_MODE, timeoutMs: 5000 })
    const behind = {
      'open.inside.com': [LAN],
      'closed.inside.com': 'NXDOMAIN',
      'untrusted.pages.com': [LAN],
      'slow.inside.com': [SITE],
    }
    const messages = new Set()
    for (const [name, inside] of Object.entries(behind)) {
      testbed.publicZone.set(name, [LAN])
      testbed.lanZone.set(name, inside)
      const result = await host.dsh.fetch(`https://${name}/`)
      assertRefused(result)
      messages.add(result.error.replaceAll(name, ''))
    }
    assert.deepEqual([messages.size, testbed.dials.length], [1, 4])
    await waitUntil(() => assert.equal(testbed.open.size, 0))
  })

  test('every other request connects only after the verdict', async () => {
    testbed.resolvers.cloudflare.rtt = 50
    testbed.publicZone.set('lan.inside.com', { A: [LAN], ttl: 0 })
    for (const url of ['http://lan.inside.com/', 'https://lan.inside.com:8443/', 'https://router.lan/'])
      assertRefused(await host.dsh.fetch(url))
    await host.dsh.configure({ mode: 'real-ip' })
    assertRefused(await host.dsh.fetch('https://lan.inside.com/'))
    assert.deepEqual(testbed.dials, [])
  })

  test('idle connections hold no handle that keeps the process alive', async t => {
    const dsh = await startDsh(t)
    const listHandles = () => dsh.run(() => process.getActiveResourcesInfo().filter(kind => /TCP|TLS|HTTP/i.test(kind)))
    assertPage(await dsh.fetch('https://one.pages.com/'))
    testbed.http2 = true
    assertPage(await dsh.fetch('https://two.pages.com/'))
    assert.equal(testbed.open.size, 2)
    await waitUntil(async () => assert.deepEqual(await listHandles(), []))
    void dsh.fetch('https://two.pages.com/hang').catch(ignore)
    await waitUntil(async () => assert.notDeepEqual(await listHandles(), []))
  })
})
