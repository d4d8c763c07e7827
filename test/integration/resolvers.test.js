import assert from 'node:assert/strict'
import { test } from 'node:test'
import { Guard } from 'dsh-fakeip-guard/native'
import { LAN, SITE } from '../testbed/testbed.js'
import { assertPage, assertRefused, describeDsh, waitUntil, testbed } from '../testbed/suite.js'

const V6 = '2606:2800:220:1::1'
const createNames = (count, prefix) => Array.from({ length: count }, (_, index) => `${prefix}-${index}.pages.com`)

describeDsh('verification', {}, host => {
  const fetchAll = urls => host.dsh.fetchAll(urls)

  for (const fault of ['stall', 'mute']) {
    test(`with Cloudflare and Google silent (${fault}), the fallback tier serves, and they are used again after recovery`, async () => {
      assertPage(await host.dsh.fetch(`https://${SITE}/`))
      testbed.setFault(fault, testbed.primaries)
      for (const url of ['https://first.pages.com/', 'http://later.pages.com/']) assertPage(await host.dsh.fetch(url))
      assert.ok(!testbed.getQueriedNames(testbed.primaries).includes('later.pages.com'))
      testbed.setFault(undefined)
      let round = 0
      await waitUntil(async () => {
        const name = `back-${round++}.pages.com`
        assertPage(await host.dsh.fetch(`https://${name}/`))
        assert.ok(!testbed.getQueriedNames(testbed.fallbacks).includes(name))
      })
    })
  }

  test('resolvers are asked in order, and a private answer is final', async () => {
    testbed.resolvers.cloudflare.zone.set('second.pages.com', 'SERVFAIL')
    testbed.publicZone.set('lan.inside.com', [LAN])
    testbed.publicZone.set('empty.inside.com', [])
    assertPage(await host.dsh.fetch('https://second.pages.com/'))
    for (const name of ['lan', 'empty', 'missing'])
      assertRefused(await host.dsh.fetch(`https://${name}.inside.com/`), /^URL hostname/)
    assert.deepEqual(
      [testbed.getQueriedNames([testbed.resolvers.google]), testbed.getQueriedNames(testbed.fallbacks)],
      [['second.pages.com', 'empty.inside.com', 'missing.inside.com'], []],
    )
  })

  test('where the first resolver says loopback, no such name or nothing, the other primary is asked', async () => {
    for (const [index, answer] of [['127.0.0.1'], ['0.0.0.0'], 'NXDOMAIN', []].entries()) {
      testbed.resolvers.cloudflare.zone.set(`shy-${index}.pages.com`, answer)
      for (const scheme of ['http', 'https']) assertPage(await host.dsh.fetch(`${scheme}://shy-${index}.pages.com/`))
    }
    assert.deepEqual(testbed.getQueriedNames(testbed.fallbacks), [])
  })

  test('where only the query for A fails, the next resolver is asked, and nothing partial is remembered', async () => {
    for (const fault of [429, 'reset']) {
      testbed.publicZone.set(`dual-${fault}.pages.com`, [SITE, V6])
      testbed.resolvers.cloudflare.faultOfA = fault
      assertPage(await host.dsh.fetch(`http://dual-${fault}.pages.com/`))
      assert.equal(testbed.dials.at(-1), `${SITE}:80`)
    }
    testbed.publicZone.set('dual.pages.com', [SITE, V6])
    for (const resolver of testbed.allResolvers) resolver.faultOfA = 429
    assertPage(await host.dsh.fetch('http://dual.pages.com/last'))
    for (const resolver of testbed.allResolvers) resolver.faultOfA = undefined
    assertPage(await host.dsh.fetch('http://dual.pages.com/'))
    assert.deepEqual(testbed.dials.slice(-2), [`${V6}:80`, `${SITE}:80`])
  })

  test('a content type with a charset is an answer, and a block page is a response', async () => {
    await host.dsh.configure({ fallbackToFakeIp: true })
    testbed.resolvers.cloudflare.contentType = 'application/dns-message; charset=utf-8'
    assertPage(await host.dsh.fetch('http://a.pages.com/'))
    assert.deepEqual(testbed.getQueriedNames([testbed.resolvers.google]), [])
    testbed.setFault('block page')
    testbed.lanZone.set('dark.inside.com', [LAN])
    assertRefused(await host.dsh.fetch('http://dark.inside.com/'), /gave no usable answer/)
  })

  test("a resolver's second address is tried", async () => {
    for (const fault of ['reset', 'silence']) {
      await host.dsh.configure({ resolvers: ['https://dns.google'] })
      testbed.connectionFaults.set('8.8.4.4', fault)
      testbed.proxy.assign('dns.google', ['8.8.4.4', '2001:4860:4860::8888', '8.8.8.8'])
      assertPage(await host.dsh.fetch('http://a.pages.com/'))
    }
  })

  test('2,000 new names at once are all verified, and by the primary tier', async () => {
    for (const resolver of testbed.allResolvers) resolver.rtt = 350
    const outcomes = await host.dsh.run(
      async ({ load }, directory, all) => {
        const { recover } = await load(`${directory}/native.js`)
        return Promise.all(all.map(name => recover(name).then(([{ address }]) => address, String)))
      },
      host.dsh.install.packageDirectory,
      createNames(2000, 'crowd'),
    )
    assert.deepEqual([[...new Set(outcomes)], testbed.getQueriedNames(testbed.fallbacks)], [[SITE], []])
  })

  test('names that hang delay no other, and send it to no other resolver', async () => {
    assertPage(await host.dsh.fetch('http://warm.pages.com/'))
    const hung = createNames(60, 'hung')
    for (const name of hung) testbed.publicZone.set(name, 'SILENT')
    const hanging = fetchAll(hung.map(name => `http://${name}/`))
    await waitUntil(() => assert.ok(hung.every(name => testbed.resolvers.cloudflare.names.includes(name))))
    assertPage(await host.dsh.fetch('http://unrelated.pages.com/'))
    assert.ok(
      !testbed.getQueriedNames([testbed.resolvers.google, ...testbed.fallbacks]).includes('unrelated.pages.com'),
    )
    for (const result of await hanging) assertRefused(result, /could not be verified/)
  })

  test("a resolver's TLS handshake takes one hello", async t => {
    const { cloudflare } = testbed.resolvers
    const accept = cloudflare.accept.bind(cloudflare)
    let hellos = 0
    // Only a hello shows the name in the clear.
    t.mock.method(cloudflare, 'accept', (socket, port) =>
      accept(
        socket.on('data', chunk => {
          hellos += chunk.includes('cloudflare-dns.com')
        }),
        port,
      ),
    )
    assertPage(await host.dsh.fetch('https://a.pages.com/'))
    assert.equal(hellos, 1)
  })

  test('with one family failing, only the verified real address is dialled, and the early handshake is dropped', async () => {
    await host.dsh.configure({ mode: 'hostname' })
    for (const failure of ['SERVFAIL', 'SILENT', 'NXDOMAIN']) {
      const name = `half-${failure.toLowerCase()}.pages.com`
      testbed.publicZone.set(name, { A: [SITE], AAAA: failure })
      assertPage(await host.dsh.fetch(`https://${name}/`))
      assert.equal(testbed.dials.at(-1), `${SITE}:443`)
      await waitUntil(() =>
        assert.ok(![...testbed.open].some(socket => socket.localAddress?.endsWith(testbed.proxy.getFakeAddress(name)))),
      )
    }
  })

  test('an IPv6 answer waits for a slow IPv4 one, which many machines need', async () => {
    await host.dsh.configure({ resolvers: ['https://cloudflare-dns.com@1.1.1.1'] })
    testbed.publicZone.set('late.pages.com', [SITE, '2606:2800:220:1::1'])
    testbed.resolvers.cloudflare.delayOfA = 800
    assertPage(await host.dsh.fetch('http://late.pages.com/'))
    assert.deepEqual(testbed.dials, [`${SITE}:80`])
  })

  test('a fallback answer is dialled only where a second fallback resolver shares it', async () => {
    testbed.setFault('reset', testbed.primaries)
    testbed.resolvers.alidns.zone.set('poison.pages.com', ['157.240.8.41'])
    assertRefused(await host.dsh.fetch('http://poison.pages.com/'), /they disagree\.$/)
    assertRefused(await host.dsh.fetch('https://poison.pages.com/'), /they disagree\..* mode hostname$/)
    await host.dsh.configure({ mode: 'hostname' })
    assertPage(await host.dsh.fetch('https://poison.pages.com/'))
    testbed.resolvers.alidns.zone.set('mixed.pages.com', ['157.240.8.41', SITE])
    assertPage(await host.dsh.fetch('http://mixed.pages.com/'))
    assert.equal(testbed.dials.at(-1), `${SITE}:80`)
    testbed.setFault('reset', [testbed.resolvers.dnspod])
    assertPage(await host.dsh.fetch('http://alone.pages.com/'))
  })

  test('answers are cached for their TTL, and a TTL of 0 or no answer is not', async () => {
    testbed.publicZone.set('brief.pages.com', { A: [SITE], ttl: 3 })
    testbed.publicZone.set('never.pages.com', { A: [SITE], ttl: 0 })
    testbed.publicZone.set('flaky.pages.com', 'SERVFAIL')
    const countQueries = name =>
      testbed.resolvers.cloudflare.queries.filter(query => query.name === name && query.type === 'A').length
    for (const name of ['brief', 'brief', 'never', 'never', 'flaky']) await host.dsh.fetch(`http://${name}.pages.com/`)
    assert.deepEqual([countQueries('brief.pages.com'), countQueries('never.pages.com')], [1, 2])
    testbed.publicZone.delete('flaky.pages.com')
    assertPage(await host.dsh.fetch('http://flaky.pages.com/'))
    testbed.publicZone.set('brief.pages.com', [LAN])
    await waitUntil(async () => assertRefused(await host.dsh.fetch('http://brief.pages.com/')))
  })

  test("one query serves concurrent callers, and one caller's abort fails no other", async () => {
    testbed.resolvers.cloudflare.rtt = 60
    const [aborted, ...others] = await host.dsh.run(
      ({ fetch }, url) => Promise.all([fetch(url, { abortAfter: 50 }), fetch(url), fetch(url)]),
      'http://shared.pages.com/',
    )
    assert.equal(aborted.code, 'WEB_ABORTED')
    others.forEach(assertPage)
    assert.deepEqual(
      testbed.resolvers.cloudflare.queries
        .filter(({ name }) => name === 'shared.pages.com')
        .map(({ type }) => type)
        .sort(),
      ['A', 'AAAA'],
    )
  })

  test('a cold burst shares one resolver connection, and makes one system lookup for each request', async () => {
    testbed.resolvers.cloudflare.rtt = 40
    const burst = createNames(50, 'burst')
    for (const result of await fetchAll(burst.map(name => `https://${name}/`))) assertPage(result)
    assert.deepEqual([testbed.resolvers.cloudflare.connections, testbed.getQueriedNames(testbed.fallbacks)], [1, []])
    assert.deepEqual(testbed.proxy.lookups.filter(name => name.startsWith('burst')).sort(), burst.sort())
  })

  for (const [resolver, transport] of [
    ['1.1.1.1', 'udp'],
    ['tcp://1.1.1.1', 'tcp'],
    ['tls://cloudflare-dns.com@1.1.1.1', 'tls'],
    ['tls://dns.google', 'tls'],
    ['https://1.1.1.1', 'https'],
  ]) {
    test(`${resolver} verifies over ${transport}`, async () => {
      await host.dsh.configure({ resolvers: [resolver], fallbackResolvers: [] })
      testbed.publicZone.set('lan.inside.com', [LAN])
      for (const result of await fetchAll(
        [...createNames(40, transport), 'a_b.pages.com'].map(name => `http://${name}/`),
      ))
        assertPage(result)
      assertRefused(await host.dsh.fetch('http://lan.inside.com/'))
      for (const one of testbed.primaries) one.disconnect()
      assertPage(await host.dsh.fetch('http://again.pages.com/'))
      assert.deepEqual(
        [...new Set(testbed.primaries.flatMap(({ queries }) => queries.map(query => query.transport)))],
        [transport],
      )
    })
  }

  for (const inspection of ['http/1.1', 'no ALPN']) {
    test(`DoH works through TLS inspection with ${inspection}, in a burst and beside a name that hangs`, async () => {
      for (const resolver of testbed.allResolvers) resolver.inspection = inspection
      testbed.publicZone.set('lan.inside.com', [LAN])
      testbed.publicZone.set('hung.pages.com', 'SILENT')
      const hanging = host.dsh.fetch('http://hung.pages.com/', { abortAfter: 1000 })
      for (const result of await fetchAll(createNames(20, 'inspected').map(name => `http://${name}/`)))
        assertPage(result)
      const opened = testbed.resolvers.cloudflare.connections
      assertRefused(await host.dsh.fetch('http://lan.inside.com/'))
      assert.equal(testbed.resolvers.cloudflare.connections, opened)
      assert.deepEqual(
        [testbed.resolvers.cloudflare.queries[0].transport, testbed.getQueriedNames(testbed.fallbacks)],
        ['http/1.1', []],
      )
      await hanging
    })
  }

  test('a truncated UDP answer is asked again over TCP', async () => {
    await host.dsh.configure({ resolvers: ['udp://1.1.1.1'], fallbackResolvers: [] })
    testbed.setFault('truncated over udp')
    assertPage(await host.dsh.fetch('http://long.pages.com/'))
    assert.equal(testbed.resolvers.cloudflare.queries.at(-1).transport, 'tcp')
  })

  test("a config change closes a resolver's connection before ended evaluations are garbage collected", async () => {
    const guard = new Guard({ resolvers: ['https://doh.pub@120.53.53.53/dns-query'] })
    const evaluation = guard.begin({ hostname: 'a.pages.com' })
    assert.deepEqual([(await evaluation.next()).kind, testbed.resolvers.dnspod.open], ['Connect', 1])
    evaluation.end(null)
    guard.configure({})
    await waitUntil(() => assert.equal(testbed.resolvers.dnspod.open, 0))
    await assert.rejects(evaluation.next(), /the evaluation has ended/)
    guard.close()
  })

  test('a fake address means a hijack over UDP, and a blocked answer over DoH', async () => {
    await host.dsh.configure({ resolvers: ['223.5.5.5', '8.8.8.8', 'https://cloudflare-dns.com@1.1.1.1'] })
    testbed.hijacksUdp = true
    assertPage(await host.dsh.fetch('http://hijacked.pages.com/'))
    assert.deepEqual(
      [testbed.dials, testbed.getQueriedNames([testbed.resolvers.cloudflare])],
      [[`${SITE}:80`], ['hijacked.pages.com']],
    )
    testbed.publicZone.set('range.inside.com', ['28.0.0.9'])
    assertRefused(await host.dsh.fetch('http://range.inside.com/'))
  })
})
