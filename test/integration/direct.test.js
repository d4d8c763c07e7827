import assert from 'node:assert/strict'
import { test } from 'node:test'
import { HAS_OWN_CHECK } from '../testbed/install.js'
import { LAN, SITE } from '../testbed/testbed.js'
import { assertPage, assertRefused, testbed, describeTestbed, startDsh } from '../testbed/suite.js'

const V6 = '2606:2800:220:1::1'

describeTestbed('answers with no fake address', () => {
  test(
    'load wherever they do without the plugin, with the same request, and contact no resolver',
    { skip: !HAS_OWN_CHECK && 'this DSH has no check to compare with' },
    async t => {
      testbed.proxy.range = undefined
      const hosts = [await startDsh(t, { spec: null }), await startDsh(t)]
      const answers = [
        [SITE],
        [SITE, V6],
        [V6],
        [LAN],
        [SITE, LAN],
        ['100.101.102.103'],
        [SITE, '2001::1'],
        ['2a00:1098:2b::a00:1'],
        'NXDOMAIN',
        'SERVFAIL',
      ]
      const differences = []
      for (const discovery of ['192.0.0.170', '2a00:1098:2b::c000:aa', 'SERVFAIL']) {
        testbed.proxy.assign('ipv4only.arpa', discovery === 'SERVFAIL' ? discovery : [discovery])
        await hosts[1].reset()
        for (const answer of answers) {
          testbed.proxy.assign('plain.pages.com', answer)
          const outcomes = []
          for (const dsh of hosts) {
            testbed.siteHits = []
            const { ms: _, ...result } = await dsh.fetch('https://plain.pages.com/')
            outcomes.push({ ...result, requests: testbed.siteHits })
          }
          const [stock, ours] = outcomes
          if (stock.text) assert.deepEqual(ours, stock, `${answer} with ipv4only.arpa at ${discovery}`)
          else if (ours.text) differences.push(`${answer} at ${discovery}`)
          else if (stock.code === 'WEB_BLOCKED_URL') assertRefused(ours, new RegExp(`^${stock.error}`))
          else assert.match(ours.code, typeof answer === 'string' ? /^WEB_FETCH_DNS_FAILED$/ : /^WEB_BLOCKED_URL$/)
        }
      }
      // A bogon, and a failed NAT64 discovery, would make DSH's own check refuse, though a browser connects.
      assert.deepEqual(differences, [
        `${SITE},2001::1 at 192.0.0.170`,
        `${SITE},2001::1 at 2a00:1098:2b::c000:aa`,
        `${SITE},${V6} at SERVFAIL`,
        `${SITE},2001::1 at SERVFAIL`,
      ])
      assert.deepEqual(
        testbed.allResolvers.map(resolver => resolver.connections),
        [0, 0, 0, 0],
      )
    },
  )

  test('on a provider with no address check, a failed NAT64 discovery leaves IPv4 only, and is remembered', async t => {
    testbed.proxy.range = undefined
    const dsh = await startDsh(t, { guardless: true })
    testbed.proxy.assign('ipv4only.arpa', 'NXDOMAIN')
    testbed.proxy.assign('dual.pages.com', [V6, SITE])
    testbed.proxy.assign('six.pages.com', [V6])
    assertPage(await dsh.fetch('http://dual.pages.com/'))
    assertRefused(await dsh.fetch('http://six.pages.com/'), /has only IPv6 addresses/)
    assert.deepEqual(
      [testbed.dials, testbed.proxy.lookups],
      [[`${SITE}:80`], ['dual.pages.com', 'ipv4only.arpa', 'six.pages.com']],
    )
  })
})
