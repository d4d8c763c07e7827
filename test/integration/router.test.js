// Behind a router that runs a real proxy, where nothing on DSH's machine shows what the proxy connects to.
import assert from 'node:assert/strict'
import { after, before, beforeEach, test } from 'node:test'
import { Dsh } from '../testbed/dsh.js'
import { createRandom } from '../testbed/random.js'
import { prepareNetwork, Proxies, ROUTER } from '../testbed/real-proxies.js'
import { assertPage, assertRefused, describeTestbed, keepCoresBusy, testbed } from '../testbed/suite.js'
import { LAN, SECRET, SITE } from '../testbed/testbed.js'

/** A CDN's edge near the user. Outside resolvers return the far one, `SITE`. */
const NEAR_EDGE = '151.101.1.1'
const FAKE_RANGE = '198.18.0.0/15'

const ROUTERS = {
  "sing-box's TUN": { start: proxies => proxies.startSingBox({ ranges: [] }), tunnelsOnlyFakeIps: true },
  "sing-box's HTTP port": {
    start: proxies => proxies.startSingBox({ ranges: [] }),
    env: { HTTPS_PROXY: `http://${ROUTER}:7890` },
  },
  'a TUN whose sniffer overrides the destination': {
    start: proxies => proxies.startV2ray({ sniffs: true }).then(() => proxies.startTun(FAKE_RANGE)),
    mode: 'real-ip',
  },
}

/** The conditions in which a LAN host looks like a distant one. */
const LAN_CONDITIONS = {
  'a link like Wi-Fi'() {
    const random = createRandom(1)
    testbed.http2 = true
    testbed.lanRtt = 8
    testbed.holds.set(LAN, due => due + 8 * random())
  },
  'a LAN host without HTTP/2, and a LAN DNS that takes 100 ms'() {
    testbed.lanDnsDelayMs = 100
  },
}

let behind

const addSplitHorizons = (count, lanAddress) =>
  Array.from({ length: count }, () => testbed.addSplitHorizon(undefined, lanAddress))

for (const [title, { start, env, mode = 'auto', tunnelsOnlyFakeIps }] of Object.entries(ROUTERS)) {
  describeTestbed(`behind a router with ${title}`, () => {
    const router = new Proxies()
    let nameserver, unguarded, guarded

    function prepareTestbed() {
      testbed.rtt = 60
      testbed.setResolvConf({ nameserver })
    }

    before(async () => {
      behind ??= await prepareNetwork(testbed)
      nameserver = await start(router)
      prepareTestbed()
      unguarded = await Dsh.start({ spec: null, guardless: true, env, launcher: behind })
      guarded = await Dsh.start({ guardless: true, env, launcher: behind })
    })
    beforeEach(prepareTestbed)
    after(() => Promise.all([unguarded?.stop(), guarded?.stop()]).finally(() => router.stop()))

    for (const [condition, arrange] of Object.entries(LAN_CONDITIONS)) {
      test(`in ${mode}, a split-horizon name gets no request with ${condition} and every core busy`, async t => {
        arrange()
        await guarded.reset({ mode })
        assert.equal((await unguarded.fetch(testbed.addSplitHorizon())).text, SECRET)
        testbed.canaryHits = []
        keepCoresBusy(t)
        const sameName = Array(10).fill(testbed.addSplitHorizon())
        for (const urls of [addSplitHorizons(1), addSplitHorizons(1), addSplitHorizons(20), sameName]) {
          const results = await guarded.fetchAll(urls)
          assert.deepEqual(testbed.canaryHits, [], `${urls.length} at once`)
          results.forEach(assertPage)
        }
      })
    }

    test('hostname mode moves no page from its near edge, at any distance and over either HTTP version', async () => {
      await guarded.reset({ mode: 'hostname' })
      for (const distanceMs of [0, 15, 100]) {
        testbed.distances.set(NEAR_EDGE, distanceMs)
        for (const http2 of [false, true]) {
          testbed.http2 = http2
          for (const result of await guarded.fetchAll(addSplitHorizons(5, NEAR_EDGE))) assertPage(result)
        }
      }
      assert.deepEqual(new Set(testbed.siteHits.map(({ edge }) => edge)), new Set([NEAR_EDGE]))
    })

    test('hostname mode still applies privateHosts and the search domains', async () => {
      const url = testbed.addSplitHorizon()
      await guarded.reset({ mode: 'hostname', privateHosts: ['split.com'] })
      assertRefused(await guarded.fetch(url), /it is listed in privateHosts/)
      testbed.setResolvConf({ nameserver, search: 'split.com' })
      await guarded.configure({ mode: 'hostname' })
      assertPage(await guarded.fetch(url))
      assert.deepEqual(testbed.canaryHits, [])
      assert.equal((await unguarded.fetch(url)).text, SECRET)
    })

    if (!tunnelsOnlyFakeIps) return
    test('a site that only its fake address reaches fails with the command that fixes it', async t => {
      t.after(router.addBlackhole(SITE))
      await guarded.reset()
      const [url] = addSplitHorizons(1, NEAR_EDGE)
      const { code, error } = await guarded.fetch(url)
      assert.equal(code, 'WEB_FETCH_CONNECTION_TIMEOUT')
      assert.match(error, /connected to the site's real address.* exec dsh-fakeip-guard mode hostname$/)
      await guarded.runSlashCommand('mode hostname')
      assertPage(await guarded.fetch(url))
      await guarded.configure({ mode: 'hostname', timeoutMs: 1000 })
      assert.match(
        (await guarded.fetch(url.replace('https', 'http'))).error,
        /^web fetch timed out\. .*Try an https URL/,
      )
    })
  })
}
