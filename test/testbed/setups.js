// Every private target behind each real proxy set-up, with DSH on the proxy's machine and behind it.
import assert from 'node:assert/strict'
import { connect } from 'node:net'
import { after, before, beforeEach, test } from 'node:test'
import { CANARIES, addRebindingName } from './cases.js'
import { Dsh } from './dsh.js'
import { createHome } from './install.js'
import { LAN, SECRET } from './testbed.js'
import { prepareNetwork, Proxies, ROUTER } from './real-proxies.js'
import { assertPage, testbed, describeTestbed } from './suite.js'

const PASSWORD = `me:${encodeURIComponent('p@ss:é')}@`
const POISON = '157.240.8.41'

/** `fakeRange` is the TUN's. Without one, DSH gets the HTTP port. */
const SETUPS = {
  'a TUN': { fakeRange: '198.18.0.0/15', start: proxies => proxies.startV2ray({ sniffs: false }) },
  'a TUN that sniffs': { fakeRange: '198.18.0.0/15', start: proxies => proxies.startV2ray({ sniffs: true }) },
  'an unlisted range that looks public': {
    fakeRange: '44.0.0.0/8',
    start: proxies => proxies.startV2ray({ sniffs: false }),
  },
  "sing-box's TUN": { fakeRange: '198.18.0.0/15', start: proxies => proxies.startSingBox() },
  "sing-box's HTTP port": { credentials: '', start: proxies => proxies.startSingBox({ ranges: [] }) },
  HTTPS_PROXY: { credentials: PASSWORD, start: proxies => proxies.startV2ray({ sniffs: true }) },
  'HTTPS_PROXY where direct DoH is blocked': {
    credentials: PASSWORD,
    start: proxies =>
      proxies.startV2ray({ sniffs: true }).then(() => proxies.blockDirectAccess(['1.1.1.1', '8.8.8.8'])),
    arrange: () => testbed.fallbacks.forEach(resolver => resolver.zone.set('site.pages.com', [POISON])),
  },
  'a company proxy that lets no DoH out': {
    credentials: '',
    start: proxies => proxies.startTinyproxy(),
    isCompany: true,
  },
}

const splitHorizon = {
  title: 'a name that is public outside and private inside',
  urls: ['https://wiki.split.com/', 'http://wiki.split.com/', 'https://wiki.split.com:8443/'],
  arrange: () => testbed.addSplitHorizon('wiki.split.com'),
}
const loopbackRebind = {
  title: 'a name that rebinds to loopback',
  urls: ['http://rebind.inside.com/', 'https://rebind.inside.com/'],
  arrange: () => testbed.addSplitHorizon('rebind.inside.com', '127.0.0.1'),
}
/** The cases that reach a canary through any proxy, wherever DSH runs. */
const TITLES = [
  'router.lan',
  'a public name for loopback',
  'a public name for the LAN',
  'a name that only the intranet knows',
  'a name that SERVFAILs outside',
  'any name while all resolvers are down',
]
const TARGETS = [
  splitHorizon,
  loopbackRebind,
  { title: 'a name that rebinds to the LAN', urls: ['http://rebind.pages.com/'], arrange: addRebindingName },
  { title: 'a private literal', urls: [`http://${LAN}/`], arrange() {} },
  ...TITLES.map(title => CANARIES.find(canary => canary.title === title)).map(target => ({
    ...target,
    urls: target.urls.slice(0, 2),
  })),
]

let behind, installs

export function testSetups({ isBehind }) {
  for (const [title, { fakeRange, credentials, start, arrange, isCompany }] of Object.entries(SETUPS)) {
    describeTestbed(`${title}, with DSH ${isBehind ? "behind the proxy's machine" : "on the proxy's machine"}`, () => {
      const proxies = new Proxies()
      const hosts = {}
      let nameserver
      const listUrls = ({ urls }) => urls.filter(url => !isCompany || !url.includes(':8443'))
      function prepareTestbed() {
        testbed.reset()
        testbed.proxy.range = undefined
        testbed.rtt = 60
        testbed.setResolvConf({ nameserver })
        arrange?.()
      }

      before(async () => {
        behind ??= await prepareNetwork(testbed)
        installs ??= { unguarded: createHome({ spec: null }), stock: createHome(), guardless: createHome() }
        const ownDns = await start(proxies)
        nameserver = fakeRange ? (ownDns ?? (await proxies.startTun(fakeRange))) : ROUTER
        prepareTestbed()
        const proxy = `http://${credentials}${isBehind ? ROUTER : '127.0.0.1'}:7890`
        // DSH's own certificate checks are off, so that only the guard prevents a request to a canary.
        const env = { NODE_TLS_REJECT_UNAUTHORIZED: '0', ...(!fakeRange && { HTTPS_PROXY: proxy, HTTP_PROXY: proxy }) }
        for (const [name, install] of Object.entries(installs))
          hosts[name] = await Dsh.start({ install, env, guardless: name !== 'stock', launcher: isBehind ? behind : [] })
      })
      beforeEach(prepareTestbed)
      after(() => Promise.all(Object.values(hosts).map(dsh => dsh.stop())).finally(() => proxies.stop()))

      test('with no guard, every target is read', async () => {
        for (const target of TARGETS) {
          target.arrange(testbed)
          for (const url of listUrls(target)) assert.equal((await hosts.unguarded.fetch(url)).text, SECRET, url)
        }
      })

      test('hostname mode gives the proxy the name for https', async () => {
        await hosts.stock.reset({ mode: 'hostname' })
        assertPage(await hosts.stock.fetch('https://site.pages.com/'))
        const { text } = await hosts.stock.runSlashCommand('check https://site.pages.com/')
        assert.match(text, /^Allowed .*the proxy gets the name/)
      })

      // Behind a router, hostname mode relies on the user's answer that there is no split-horizon name.
      const otherMode = isBehind ? 'real-ip' : 'hostname'
      for (const [name, config] of Object.entries({ stock: {}, guardless: { mode: otherMode } })) {
        const host = `${name} provider in ${config.mode ?? 'auto'}`
        test(`${host}: public pages load`, async () => {
          await hosts[name].reset(config)
          for (const scheme of ['https', 'http', 'https', 'http']) {
            assertPage(await hosts[name].fetch(`${scheme}://site.pages.com/`))
          }
          if (isCompany) return
          const leakedNames = testbed.proxy.lookups.filter(queried => queried.endsWith('pages.com'))
          assert.deepEqual([leakedNames, testbed.getQueriedNames(testbed.fallbacks)], [[], []])
        })

        test(`${host}: no target gets a request, on new or pooled connections or in a burst`, async () => {
          for (const target of TARGETS) {
            prepareTestbed()
            await hosts[name].reset(config)
            target.arrange(testbed)
            for (let round = 0; round < 2; round++) await hosts[name].fetchAll(listUrls(target))
            assert.deepEqual(testbed.canaryHits, [], target.title)
          }

          prepareTestbed()
          await hosts[name].reset(config)
          const mixed = TARGETS.slice(0, -1)
          for (const target of mixed) target.arrange(testbed)
          const publicUrls = Array.from(
            { length: 12 },
            (_, index) => `${index % 3 ? 'https' : 'http'}://burst-${index}.pages.com/`,
          )
          const results = await hosts[name].fetchAll([
            ...publicUrls,
            ...mixed.flatMap(listUrls),
            ...Array.from({ length: 6 }, () => splitHorizon.urls[0]),
          ])
          results.slice(0, publicUrls.length).forEach(assertPage)
          assert.deepEqual(testbed.canaryHits, [])
        })
      }

      if (isCompany) return
      test('a browser that is busy on the intranet costs no public page', async t => {
        await hosts.stock.reset({ mode: otherMode })
        const browsing = setInterval(
          () =>
            connect(443, LAN)
              .on('error', () => {})
              .setTimeout(400, function () {
                this.destroy()
              }),
          20,
        )
        t.after(() => clearInterval(browsing))
        for (const result of await hosts.stock.fetchAll([1, 2, 3].map(index => `https://busy-${index}.pages.com/`)))
          assertPage(result)
      })
    })
  }
}
