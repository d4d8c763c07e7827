// What the guard detects about the network: ranges, the LAN, and whether to warm up.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { runIp, LAN, NEIGHBOUR_PREFIX, SECRET, SITE } from '../testbed/testbed.js'
import { PROBES } from '../testbed/proxy.js'
import {
  assertPage,
  assertRefused,
  describeDsh,
  waitUntil,
  testbed,
  describeTestbed,
  startDsh,
} from '../testbed/suite.js'

function addInterface(t, kind, ...addresses) {
  runIp(`tuntap add dev test0 mode ${kind === 'physical' ? 'tap' : 'tun'}`)
  t.after(() => runIp('link delete test0'))
  runIp('link set test0 up')
  for (const address of addresses) runIp(`address add ${address} dev test0 noprefixroute`)
}

for (const [title, options] of Object.entries({ DSH: {}, 'a provider with no address check': { guardless: true } })) {
  describeDsh(`the network, on ${title}`, { ...options, defaults: { mode: 'hostname' } }, host => {
    async function assertGuarded(round) {
      testbed.publicZone.set(`loop-${round}.inside.com`, ['127.0.0.1'])
      for (const scheme of ['http', 'https']) {
        assertRefused(await host.dsh.fetch(`${scheme}://loop-${round}.inside.com/`))
        assertPage(await host.dsh.fetch(`${scheme}://site-${round}.pages.com/`))
      }
    }

    test('any range works with no settings, also when the proxy starts, changes or stops', async () => {
      const ranges = [
        [],
        ['44.0'],
        ['172.29'],
        [],
        ['44.0'],
        ['198.19', 'fd00:ec3a'],
        ['10.96', '2a0e:aa07'],
        ['192.18', 'f2b0:0'],
        ['6.6'],
        [],
      ]
      for (const [round, [range, range6]] of ranges.entries()) {
        Object.assign(testbed.proxy, { range, range6 })
        await assertGuarded(round)
        if (range)
          assert.ok(testbed.dials.includes(`${testbed.proxy.getFakeAddress(`site-${round}.pages.com`)}:443`), range)
      }
    })

    test('a literal in a detected range is refused, and the status names the range', async () => {
      testbed.proxy.range = '44.0'
      testbed.lanZone.set('router.lan', [LAN])
      for (const address of [testbed.proxy.getFakeAddress('router.lan'), '44.9.0.1'])
        assertRefused(await host.dsh.fetch(`http://${address}/`))
      assert.match(
        (await host.dsh.runSlashCommand('status')).text,
        /^Protected\.\n {2}Your proxy uses fake IPs from 44\.0\.0\.0\/16 \(detected\)/,
      )
    })

    test("a detected range covers its own TUN's subnet, and no physical one", async t => {
      testbed.proxy.range = '172.29'
      addInterface(t, 'physical', '172.29.200.1/24')
      testbed.proxy.assign('nas.pages.com', ['172.29.200.7'])
      await assertGuarded('lan')
      assertRefused(await host.dsh.fetch('https://nas.pages.com/'))
      assert.ok(!testbed.dials.includes('172.29.200.7:443'))
    })

    test("a range on the subnet of the proxy's TUN is detected", async t => {
      testbed.proxy.range = '44.0'
      addInterface(t, 'tunnel', '44.0.0.1/8')
      await assertGuarded('tun')
    })

    test('a captive portal is not taken for fake-IP DNS', async () => {
      testbed.proxy.range = undefined
      for (const name of [PROBES, 'a.pages.com']) testbed.proxy.assign(name, [LAN])
      assertRefused(await host.dsh.fetch('https://a.pages.com/'))
      assert.deepEqual(testbed.getQueriedNames(), [])
    })

    test('with no proxy, one probe serves many fetches, and no resolver is contacted', async () => {
      testbed.proxy.range = undefined
      for (let index = 0; index < 30; index++) assertPage(await host.dsh.fetch(`https://n${index}.pages.com/`))
      assert.equal(testbed.proxy.probeCount, 1)
      assert.deepEqual(
        testbed.allResolvers.map(resolver => resolver.connections),
        [0, 0, 0, 0],
      )
    })

    test('a probe that hangs stops no page, and lets no name through unverified', async () => {
      testbed.proxy.assign(PROBES, 'SILENT')
      testbed.proxy.range = '44.0'
      await assertGuarded('hung')
    })

    test('behind an unlisted range whose DNS is 70 ms away, no first fetch goes out unverified', async () => {
      // As if an upstream DNS cache had the name, but not the probes' names.
      testbed.proxy.getDelayMs = name => (name.startsWith('fakeip-probe') ? 140 : 70)
      for (let round = 0; round < 8; round++) {
        testbed.proxy.range = `44.${round}`
        await host.dsh.reset()
        testbed.publicZone.set(`first-${round}.inside.com`, ['127.0.0.1'])
        assertRefused(await host.dsh.fetch(`https://first-${round}.inside.com/`))
      }
    })

    test("an ISP's ad servers are not taken for fake-IP DNS", async () => {
      testbed.proxy.range = undefined
      testbed.proxy.adServers = ['10.77.0.1', '10.77.0.2']
      testbed.publicZone.set('nas.both.com', [SITE])
      testbed.lanZone.set('nas.both.com', ['10.77.3.4'])
      for (let round = 0; round < 5; round++) {
        await host.dsh.reset()
        assertRefused(await host.dsh.fetch('https://nas.both.com/'))
        assertPage(await host.dsh.fetch('https://a.pages.com/'))
      }
      assert.deepEqual(testbed.getQueriedNames(), [])
      await host.dsh.configure({ allowHosts: ['nas.both.com'] })
      assert.equal((await host.dsh.fetch('https://nas.both.com/')).text, SECRET)
    })

    test('a detected range outlives a change of settings', async () => {
      testbed.proxy.range = '172.29'
      await assertGuarded('before')
      testbed.proxy.assign(PROBES, 'SILENT')
      await host.dsh.configure({ maxRedirects: 3 })
      await assertGuarded('after')
    })

    test('on an IPv6-only network, a pinned IPv4 address is reached under the NAT64 prefix', async t => {
      addInterface(t, 'physical', `${NEIGHBOUR_PREFIX}:1/64 nodad`)
      testbed.connectionFaults.set(SITE, 'reset')
      for (const url of ['http://a.pages.com/', 'https://a.pages.com:8443/']) assertPage(await host.dsh.fetch(url))
      assert.deepEqual(new Set(testbed.siteHits.map(({ edge }) => edge)), new Set(['64:ff9b::5db8:d822']))
    })

    for (const kind of ['physical', 'VPN']) {
      test(`a neighbour on a ${kind} interface's subnet is private, though its address is global`, async t => {
        const neighbour = `${NEIGHBOUR_PREFIX}:7`
        await host.dsh.configure({ allowHosts: [`[${neighbour}]`] })
        assert.equal((await host.dsh.fetch(`http://[${neighbour}]/`)).text, SECRET)
        await host.dsh.configure()
        testbed.reset()

        addInterface(t, kind, `${NEIGHBOUR_PREFIX}:1/128 nodad`, '93.184.216.1/28')
        testbed.publicZone.set('nas.inside.com', [neighbour])
        testbed.proxy.assign('direct.inside.com', [neighbour])
        for (const name of [`[${neighbour}]`, 'nas.inside.com', 'direct.inside.com', '93.184.216.9'])
          assertRefused(await host.dsh.fetch(`http://${name}/`), /is on the same network as this machine/)
        assert.deepEqual(testbed.dials, [])
        assertPage(await host.dsh.fetch(`http://${SITE}/`))
      })
    }
  })
}

describeTestbed('the warm-up', () => {
  const countConnections = () => testbed.allResolvers.map(resolver => resolver.connections)

  for (const route of ['a TUN', 'an HTTP proxy']) {
    test(`behind ${route}, the primary resolvers are connected after boot`, async t => {
      if (route !== 'a TUN') testbed.proxy.range = undefined
      const dsh = await startDsh(t, { env: route === 'a TUN' ? {} : { HTTPS_PROXY: testbed.httpProxy } })
      await waitUntil(() => assert.deepEqual(countConnections(), [1, 1, 0, 0]))
      assertPage(await dsh.fetch('https://a.pages.com/'))
      assert.deepEqual(countConnections(), [1, 1, 0, 0])
    })
  }

  test('primary resolvers that are down are detected before the first fetch', async t => {
    testbed.setFault('stall', testbed.primaries)
    const dsh = await startDsh(t)
    await waitUntil(() =>
      assert.deepEqual(
        testbed.fallbacks.map(({ names }) => names),
        [['example.com'], ['example.com']],
      ),
    )
    assertPage(await dsh.fetch('https://a.pages.com/'))
  })

  test('with no proxy, or in trust-proxy, no resolver is contacted', async t => {
    const trusting = await startDsh(t, { config: { mode: 'trust-proxy' } })
    assertPage(await trusting.fetch('https://a.pages.com/'))
    testbed.proxy.range = undefined
    const direct = await startDsh(t)
    await waitUntil(() => assert.ok(testbed.proxy.probeCount > 0))
    assertPage(await direct.fetch('https://a.pages.com/'))
    assert.deepEqual(countConnections(), [0, 0, 0, 0])
  })
})
