import assert from 'node:assert/strict'
import { test } from 'node:test'
import { LAN, SECRET, SITE } from '../testbed/testbed.js'
import { PROBES } from '../testbed/proxy.js'
import { assertPage, assertRefused, describeDsh, waitUntil, testbed } from '../testbed/suite.js'

for (const [title, options] of Object.entries({ DSH: {}, 'a provider with no address check': { guardless: true } })) {
  describeDsh(`modes and exceptions on ${title}`, options, host => {
    test('hostname mode pins a name after the local proxy has connected it to a private peer', async () => {
      await host.dsh.configure({ mode: 'hostname' })
      testbed.addSplitHorizon('wiki.split.com')
      testbed.lanRtt = 100
      testbed.setResolvConf({ search: 'com . other.com' })
      assertPage(await host.dsh.fetch('https://wiki.split.com/'))
      assert.deepEqual(
        [testbed.dials[0], testbed.dials.at(-1), testbed.canaryHits],
        [`${testbed.proxy.getFakeAddress('wiki.split.com')}:443`, `${SITE}:443`, []],
      )
    })

    test('a delayed write holds the pin against a sniffer, and that connection is pooled', async () => {
      testbed.addSplitHorizon('wiki.split.com')
      testbed.sniffs = true
      for (let round = 0; round < 2; round++) assertPage(await host.dsh.fetch('https://wiki.split.com:8443/'))
      assert.deepEqual([testbed.dials, testbed.canaryHits], [[`${SITE}:8443`], []])
    })

    test('the pin holds against a sniffer that intercepts only one of the addresses', async () => {
      testbed.addSplitHorizon('wiki.split.com')
      testbed.publicZone.set('wiki.split.com', [SITE, '2606:2800:220:1::1'])
      testbed.setResolvConf({ search: 'split.com' })
      testbed.sniffs = true
      assertPage(await host.dsh.fetch('https://wiki.split.com/'))
      assert.deepEqual(testbed.canaryHits, [])
    })

    test("search domains that can't be read count as covering every name", async () => {
      await host.dsh.configure({ mode: 'hostname' })
      // The C library then asks 127.0.0.1.
      for (const text of ['', '# being written\n']) {
        testbed.reset()
        testbed.writeResolvConf(text)
        assertPage(await host.dsh.fetch(`https://n${text.length}.pages.com/`))
        assert.deepEqual(testbed.dials, [`${SITE}:443`])
      }
    })

    test('a name under a search domain never goes to the fallback tier', async () => {
      testbed.setResolvConf({ search: 'split.com' })
      testbed.setFault('reset', testbed.primaries)
      assertRefused(await host.dsh.fetch('https://wiki.split.com/'), /no DNS server is reachable/)
      assertPage(await host.dsh.fetch('https://a.pages.com/'))
      assert.deepEqual(testbed.getQueriedNames(testbed.fallbacks), ['a.pages.com'])
    })

    test("resolvers of one's own bring no default fallbacks", async () => {
      await host.dsh.configure({ resolvers: ['https://dns.google'] })
      testbed.setFault('reset', testbed.primaries)
      assertRefused(await host.dsh.fetch('https://a.pages.com/'), /no DNS server is reachable/)
      assert.deepEqual(
        testbed.fallbacks.map(resolver => resolver.connections),
        [0, 0],
      )
    })

    test('hostname mode pins a name under a search domain', async () => {
      await host.dsh.configure({ mode: 'hostname' })
      testbed.addSplitHorizon('wiki.split.com')
      testbed.setResolvConf({ search: 'other.com SPLIT.com.' })
      assertPage(await host.dsh.fetch('https://wiki.split.com/'))
      assert.deepEqual([testbed.dials, testbed.sniProbeCount, testbed.canaryHits], [[`${SITE}:443`], 1, []])
    })

    for (const mode of ['auto', 'real-ip']) {
      test(`${mode} pins every name`, async () => {
        await host.dsh.configure({ mode })
        assertPage(await host.dsh.fetch(testbed.addSplitHorizon()))
        assert.deepEqual([testbed.dials, testbed.canaryHits], [[`${SITE}:443`], []])
      })
    }

    test('trust-proxy sends no query to a resolver, and still refuses local names and literals', async () => {
      await host.dsh.configure({ mode: 'trust-proxy' })
      assertPage(await host.dsh.fetch('http://a.pages.com/'))
      const fake = testbed.proxy.getFakeAddress('a.pages.com')
      assert.deepEqual(testbed.dials, [`${fake}:80`])
      for (const url of ['http://router.lan/', 'http://localhost/', `http://${LAN}/`, `http://${fake}/`])
        assertRefused(await host.dsh.fetch(url))
      assert.deepEqual(
        testbed.allResolvers.map(resolver => resolver.connections),
        [0, 0, 0, 0],
      )
    })

    test('fallbackToFakeIp dials the fake address only when no resolver responds', async () => {
      await host.dsh.configure({ fallbackToFakeIp: true })
      for (const [index, answer] of [[LAN], 'NXDOMAIN', 'SERVFAIL', 'SILENT', { A: 'SILENT' }].entries()) {
        testbed.publicZone.set(`n${index}.inside.com`, answer)
        testbed.lanZone.set(`n${index}.inside.com`, [LAN])
      }
      for (const result of await Promise.all(
        [0, 1, 2, 3, 4].map(index => host.dsh.fetch(`http://n${index}.inside.com/`)),
      ))
        assertRefused(result, /^URL hostname/)
      testbed.setFault('reset')
      assertPage(await host.dsh.fetch('http://open.pages.com/'))
      assert.deepEqual(testbed.dials, [`${testbed.proxy.getFakeAddress('open.pages.com')}:80`])
    })

    test('allowHosts opens the port that it names and no other', async () => {
      await host.dsh.configure({ allowHosts: ['localhost:3000'] })
      for (const url of [
        'http://localhost:3001/',
        'http://localhost/',
        'http://127.0.0.2:3000/',
        'http://app.localhost:3000/',
      ])
        assertRefused(await host.dsh.fetch(url))
      for (const name of ['localhost', '127.0.0.1', '[::1]'])
        assert.equal((await host.dsh.fetch(`http://${name}:3000/`)).text, SECRET)
    })

    test('allowHosts takes a URL and a port range, and an allowed *.localhost name goes to loopback', async () => {
      await host.dsh.configure({ allowHosts: ['https://router.lan/admin?a=1,b', '*.localhost:3000-3001'] })
      testbed.lanZone.set('router.lan', [LAN])
      for (const url of ['http://router.lan/', 'http://app.localhost/', 'http://b/'])
        assertRefused(await host.dsh.fetch(url))
      for (const url of ['http://app.localhost:3000/', 'http://app.localhost:3001/', 'https://router.lan/'])
        assert.equal((await host.dsh.fetch(url)).text, SECRET, url)
      assert.deepEqual(
        [testbed.dials.slice(0, 2), testbed.proxy.lookups],
        [['127.0.0.1:3000', '127.0.0.1:3001'], ['router.lan']],
      )
    })

    test('allowHosts takes suffixes and ranges, and a range opens only literals', async () => {
      await host.dsh.configure({ allowHosts: ['*.lan', '192.168.1.0/24', '[::1]:3000'] })
      testbed.lanZone.set('router.lan', [LAN])
      testbed.publicZone.set('lan.inside.com', [LAN])
      for (const url of ['http://lan.inside.com/', 'http://192.168.2.1/', 'http://lan/'])
        assertRefused(await host.dsh.fetch(url))
      for (const url of ['http://router.lan/', `http://${LAN}:3001/`, 'http://[::1]:3000/'])
        assert.equal((await host.dsh.fetch(url)).text, SECRET, url)
      assert.deepEqual(testbed.getQueriedNames(), ['lan.inside.com'])
    })

    test('privateHosts blocks names and ranges whatever DNS says, and allowHosts opens them', async () => {
      const privateHosts = ['*.split.com', 'admin.pages.com:8443', '151.101.0.0/16']
      await host.dsh.configure({ privateHosts })
      testbed.publicZone.set('faked.pages.com', ['151.101.1.1'])
      testbed.proxy.assign('real.pages.com', ['151.101.1.1'])
      const urls = [
        'https://wiki.split.com/',
        'https://admin.pages.com:8443/',
        'http://151.101.1.1/',
        'http://faked.pages.com/',
        'https://real.pages.com/',
      ]
      testbed.addSplitHorizon('wiki.split.com')
      for (const url of urls) assertRefused(await host.dsh.fetch(url))
      assert.deepEqual([testbed.siteHits, testbed.getQueriedNames()], [[], ['faked.pages.com']])
      assertPage(await host.dsh.fetch('https://admin.pages.com/'))
      await host.dsh.configure({ privateHosts, allowHosts: ['*.split.com', '*.pages.com', '151.101.1.1'] })
      for (const url of urls) assert.equal((await host.dsh.fetch(url)).statusCode, 200, url)
    })

    test('allowCidrs adds a fake-IP range, whose names are still verified', async () => {
      testbed.proxy.range = '10.96'
      testbed.publicZone.set('loop.inside.com', ['127.0.0.1'])
      // A proxy that fakes only some names can't be found by a probe.
      testbed.proxy.assign(PROBES, 'NXDOMAIN')
      assertRefused(await host.dsh.fetch('https://a.pages.com/'))
      await host.dsh.configure({ allowCidrs: ['10.96.0.0/16'] })
      assertPage(await host.dsh.fetch('https://a.pages.com/'))
      assertRefused(await host.dsh.fetch('http://loop.inside.com/'))
    })

    test('log prints one line for each decision, with no path', async () => {
      await host.dsh.configure({ log: true })
      await host.dsh.fetch('http://a.pages.com/private-path')
      await host.dsh.fetch('http://router.lan:3000/')
      await waitUntil(() =>
        assert.deepEqual(
          host.dsh.messages.map(line => line.replace(/ \([\d.]+ ms\)$/, '')),
          [
            `dsh-fakeip-guard: allowed a.pages.com:80: connects to the real address ${SITE}`,
            'dsh-fakeip-guard: refused router.lan:3000: a device on your own network',
          ],
        ),
      )
    })

    test('a refusal tells the model what the user can do, and no private address', async () => {
      testbed.publicZone.set('lan.inside.com', [LAN])
      assert.equal(
        (await host.dsh.fetch('https://lan.inside.com/')).error,
        'URL hostname "lan.inside.com" resolves to a non-public IP address. ' +
          'The user can allow it with: dsh plugin --profile sdk exec dsh-fakeip-guard allow "lan.inside.com:443"',
      )
    })
  })

  describeDsh(
    `an HTTP proxy route on ${title}`,
    () => ({ ...options, env: { HTTPS_PROXY: testbed.httpProxy, HTTP_PROXY: testbed.httpProxy } }),
    host => {
      test('the proxy gets the address, or in hostname mode the name, with no system lookup', async () => {
        assertPage(await host.dsh.fetch('https://via.pages.com/'))
        assert.deepEqual(new Set(testbed.proxy.httpRequests.splice(0)), new Set([`${SITE}:443`]))
        await host.dsh.configure({ mode: 'hostname' })
        assertPage(await host.dsh.fetch('https://via.pages.com/'))
        assert.deepEqual(
          [testbed.proxy.httpRequests, testbed.proxy.lookups, testbed.dials],
          [['via.pages.com:443'], [], []],
        )
      })

      test('private, unknown and local names are refused', async () => {
        testbed.publicZone.set('loop.inside.com', ['127.0.0.1'])
        testbed.publicZone.set('zero.inside.com', ['0.0.0.0'])
        testbed.publicZone.set('empty.inside.com', [])
        testbed.publicZone.set('fail.inside.com', 'SERVFAIL')
        for (const name of [
          'loop.inside.com',
          'zero.inside.com',
          'empty.inside.com',
          'fail.inside.com',
          'dav.inside.com',
          'router.lan',
          LAN,
        ])
          assertRefused(await host.dsh.fetch(`http://${name}/`), /^URL hostname/)
        assert.deepEqual(testbed.proxy.httpRequests, [])
      })

      test('plain http is pinned, and connections are pooled', async () => {
        await host.dsh.configure({ mode: 'hostname' })
        for (const url of [
          'http://a.pages.com/1',
          'http://a.pages.com/2',
          'https://a.pages.com/1',
          'https://a.pages.com/2',
        ])
          assertPage(await host.dsh.fetch(url))
        assert.deepEqual(testbed.proxy.httpRequests, [`${SITE}:80`, 'a.pages.com:443'])
      })

      test('with the primary resolvers silent, the fallback tier verifies', async () => {
        testbed.setFault('stall', testbed.primaries)
        for (const name of ['one', 'two']) assertPage(await host.dsh.fetch(`https://${name}.pages.com/`))
        assert.deepEqual(
          [testbed.getQueriedNames(testbed.fallbacks), testbed.proxy.lookups],
          [['one.pages.com', 'two.pages.com'], []],
        )
      })

      test("with no resolver reachable, the system's DNS verifies", async () => {
        testbed.setFault('reset')
        assertRefused(await host.dsh.fetch('https://faked.pages.com/'), /no DNS server is reachable/)
        testbed.proxy.range = undefined
        testbed.lanZone.set('wiki.inside.com', [LAN])
        testbed.proxy.assign('failing.pages.com', 'SERVFAIL')
        testbed.proxy.assign('unknown.pages.com', 'NXDOMAIN')
        for (const scheme of ['http', 'https']) {
          assertRefused(await host.dsh.fetch(`${scheme}://wiki.inside.com/`))
          assertRefused(await host.dsh.fetch(`${scheme}://failing.pages.com/`), /no DNS server is reachable/)
          for (const name of ['known', 'unknown']) assertPage(await host.dsh.fetch(`${scheme}://${name}.pages.com/`))
        }
        assert.deepEqual(
          testbed.proxy.httpRequests.filter(target => !target.endsWith(':443')),
          [`${SITE}:80`, 'unknown.pages.com'],
        )

        testbed.proxy.assign('hidden.inside.com', 'NXDOMAIN')
        testbed.lanZone.set('hidden.inside.com', [LAN])
        assertRefused(await host.dsh.fetch('https://hidden.inside.com/'))
      })

      test('a private peer is remembered when the proxy refuses a tunnel to the address', async () => {
        testbed.addSplitHorizon('wiki.split.com')
        testbed.proxy.range = undefined
        testbed.proxy.assign('wiki.split.com', [SITE])
        testbed.proxy.getRefusalStatus = target => (target.startsWith(SITE) ? 403 : undefined)
        for (const scheme of ['https', 'http']) assertRefused(await host.dsh.fetch(`${scheme}://wiki.split.com/`))
        for (const scheme of ['https', 'http']) assertPage(await host.dsh.fetch(`${scheme}://a.pages.com/`))
        await host.dsh.configure({ allowHosts: ['wiki.split.com'] })
        assert.equal((await host.dsh.fetch('https://wiki.split.com/')).text, SECRET)
      })

      test('with ndots:5 and a wildcard search domain, a resolver and the system DNS fallback are still found', async () => {
        testbed.writeResolvConf('nameserver 127.0.0.53\nsearch cluster.pages.com\noptions ndots:5\n')
        testbed.proxy.range = undefined
        for (const name of ['dns.google', 'a.pages.com']) testbed.proxy.assign(`${name}.cluster.pages.com`, [LAN])
        await host.dsh.configure({ resolvers: ['tls://dns.google'] })
        assertPage(await host.dsh.fetch('https://b.pages.com/'))
        assert.deepEqual(testbed.getQueriedNames(), ['b.pages.com'])
        testbed.setFault('reset')
        assertPage(await host.dsh.fetch('https://a.pages.com/'))
      })

      test('an allowed host goes by the proxy, and trust-proxy asks no resolver', async () => {
        await host.dsh.configure({ mode: 'trust-proxy', allowHosts: [LAN] })
        assertPage(await host.dsh.fetch('https://trusted.pages.com/'))
        assert.equal((await host.dsh.fetch(`http://${LAN}/`)).text, SECRET)
        assert.deepEqual([testbed.proxy.httpRequests.length, testbed.getQueriedNames(), testbed.dials], [2, [], []])
      })
    },
  )
}
