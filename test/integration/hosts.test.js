import assert from 'node:assert/strict'
import { test } from 'node:test'
import { CANARIES, PUBLIC_CASES, addRebindingName } from '../testbed/cases.js'
import { SELECT_HTTP_FAKEIP } from '../testbed/dsh.js'
import { HAS_OWN_CHECK } from '../testbed/install.js'
import { runIp, LAN, SECRET, SITE } from '../testbed/testbed.js'
import { assertPage, assertRefused, describeDsh, testbed } from '../testbed/suite.js'

// Certificate checks are off in every host here, which the guard must override.
const env = { NODE_TLS_REJECT_UNAUTHORIZED: '0' }

const PINNED =
  "dsh-fakeip-guard connected to the site's real address, where the proxy's routing rules for domains don't apply. " +
  'Try an https URL on the default port, or have the user route that address through the proxy.'

const HOSTS = {
  DSH: {},
  'a provider with no address check': { guardless: true },
  'the http-fakeip provider': { patch: [SELECT_HTTP_FAKEIP, { id: 'web-fetch-http', disabled: true }] },
}

for (const [title, options] of Object.entries(HOSTS)) {
  describeDsh(title, { ...options, env }, host => {
    for (const [
      index,
      { title, system, real = [SITE], https, http = SITE, arrange, usesFallback = false },
    ] of PUBLIC_CASES.entries()) {
      test(`loads a page despite ${title}`, async () => {
        const name = `reach-${index}.pages.com`
        testbed.proxy.assign(name, system)
        testbed.publicZone.set(name, real)
        arrange?.(testbed, name)
        assertPage(await host.dsh.fetch(`https://${name}/`))
        assertPage(await host.dsh.fetch(`http://${name}/`))
        assert.deepEqual(new Set(testbed.dials.splice(0)), new Set([`${http}:443`, `${http}:80`]))
        await host.dsh.configure({ mode: 'hostname' })
        assertPage(await host.dsh.fetch(`https://${name}/`))
        assert.deepEqual(testbed.dials, [`${https}:443`])
        assert.deepEqual(testbed.getQueriedNames(testbed.fallbacks), usesFallback ? [name] : [])
      })
    }

    for (const { title, urls, arrange, message, isLocal } of CANARIES) {
      test(`refuses ${title}`, async () => {
        arrange(testbed)
        for (const url of urls) assertRefused(await host.dsh.fetch(url), message)
        if (isLocal) assert.deepEqual([testbed.getQueriedNames(), testbed.proxy.lookups, testbed.dials], [[], [], []])
      })
    }

    test("refuses a name that rebinds between our check and the proxy's lookup", async () => {
      addRebindingName(testbed)
      assertPage(await host.dsh.fetch('http://rebind.pages.com/'))
      assertPage(await host.dsh.fetch('https://rebind.pages.com:8443/'))
      assertPage(await host.dsh.fetch('https://rebind.pages.com/'))
      await host.dsh.configure({ mode: 'hostname' })
      const { code } = await host.dsh.fetch('https://rebind.pages.com/')
      assert.deepEqual([code, testbed.canaryHits], ['WEB_FETCH_CERTIFICATE_INVALID', []])
    })

    test("loads a public Tailscale Funnel URL, and refuses a name in the user's own tailnet", async () => {
      testbed.publicZone.set('app.tail1.ts.net', [SITE])
      assertPage(await host.dsh.fetch('https://app.tail1.ts.net/'))
      testbed.lanZone.set('app.tail1.ts.net', [LAN])
      testbed.setResolvConf({ search: 'tail1.ts.net' })
      assertRefused(await host.dsh.fetch('http://app.tail1.ts.net/'))
    })

    test('refuses a fake or public address that this machine holds', async t => {
      for (const address of ['198.18.0.1', '93.184.216.77']) {
        runIp(`address add ${address}/32 dev lo`)
        t.after(() => runIp(`address delete ${address}/32 dev lo`))
        testbed.proxy.assign('own.pages.com', [address])
        assertRefused(await host.dsh.fetch('https://own.pages.com/'))
      }
      assertRefused(await host.dsh.fetch('http://93.184.216.77/'))
      assert.deepEqual([testbed.getQueriedNames(), testbed.dials], [[], []])
      testbed.publicZone.set('mine.pages.com', ['93.184.216.77'])
      assertRefused(await host.dsh.fetch('http://mine.pages.com/'))
    })

    test('decides again for each lookup and each redirect hop', async () => {
      assertPage(await host.dsh.fetch('https://hop.pages.com/redirect?to=/next'))
      assert.equal(testbed.proxy.lookups.filter(name => name === 'hop.pages.com').length, 2)
      testbed.onSiteHit = () => testbed.proxy.assign('hop.pages.com', [LAN])
      assertRefused(await host.dsh.fetch('http://hop.pages.com/redirect?to=/next'))
      assert.equal(
        (await host.dsh.fetch('https://a.pages.com/redirect?to=http://127.0.0.1/')).code,
        'WEB_REDIRECT_BLOCKED',
      )
    })

    test('refuses an address that NAT64 turns into a private one', async () => {
      testbed.proxy.assign('ipv4only.arpa', ['2a00:1098:2b::c000:aa'])
      testbed.proxy.assign('nat.pages.com', ['2a00:1098:2b::c0a8:101'])
      assertRefused(
        await host.dsh.fetch('http://nat.pages.com/'),
        /resolves through NAT64 to a non-public IPv4 address/,
      )
      testbed.publicZone.set('fake-nat.pages.com', ['2a00:1098:2b::c0a8:101'])
      assertRefused(await host.dsh.fetch('http://fake-nat.pages.com/'), /resolves through NAT64/)
      testbed.proxy.assign('nat.pages.com', ['2a00:1098:2b::5db8:d822'])
      assertPage(await host.dsh.fetch('http://nat.pages.com/'))
    })

    test('says what happened after a failed lookup, a dead port, a reset, an abort and a timeout, and reveals no address', async () => {
      await host.dsh.configure({ mode: 'hostname' })
      testbed.proxy.assign('gone.pages.com', 'NXDOMAIN')
      const getOutcome = async (...args) => host.dsh.fetch(...args).then(({ type, code, error }) => [type, code, error])
      assert.deepEqual(await getOutcome('https://gone.pages.com/'), [
        'WebError',
        'WEB_FETCH_DNS_FAILED',
        'web fetch failed: the host name could not be looked up (ENOTFOUND)',
      ])
      assert.deepEqual(await getOutcome('http://a.pages.com:4444/'), [
        'WebError',
        'WEB_FETCH_CONNECTION_REFUSED',
        `web fetch failed: the connection was refused (ECONNREFUSED). ${PINNED}`,
      ])
      testbed.connectionFaults.set(testbed.proxy.getFakeAddress('reset.pages.com'), 'reset')
      for (const url of ['https://reset.pages.com/', 'http://a.pages.com/cut']) {
        // Since 0.2.2, DSH describes a failure of the body itself.
        const cause =
          url.endsWith('/cut') && !HAS_OWN_CHECK ? 'interrupted \\(\\w+\\): .+' : 'reset or closed \\(\\w+\\)'
        assert.match(
          (await getOutcome(url)).join(' '),
          new RegExp(`^WebError WEB_FETCH_CONNECTION_INTERRUPTED web fetch failed: the connection was ${cause}$`),
        )
      }
      assert.deepEqual(await getOutcome('https://a.pages.com/hang', { abortAfter: 100 }), [
        'WebError',
        'WEB_ABORTED',
        'web fetch aborted',
      ])
      await host.dsh.configure({ mode: 'hostname', timeoutMs: 1000 })
      assert.deepEqual(await getOutcome('https://a.pages.com/hang'), [
        'WebError',
        'WEB_FETCH_TIMEOUT',
        'web fetch timed out',
      ])
    })

    test('applies the limits that our config sets, and only while it sets them', async () => {
      await host.dsh.configure({ maxBodyChars: 10, maxResponseBytes: 1000, maxRedirects: 0 })
      assert.equal((await host.dsh.fetch('https://a.pages.com/big?bytes=50')).text, 'x'.repeat(10))
      assert.equal((await host.dsh.fetch('https://a.pages.com/big?bytes=1001')).code, 'WEB_FETCH_TOO_LARGE')
      assert.equal((await host.dsh.fetch('https://a.pages.com/redirect?to=/')).code, 'WEB_REDIRECT_BLOCKED')
      await host.dsh.configure()
      assert.equal((await host.dsh.fetch('https://a.pages.com/big?bytes=3000000')).text.length, 100_000)
      assert.deepEqual(host.dsh.messages, [])
    })
  })
}

describeDsh('without the guard', { guardless: true, spec: null, env }, host => {
  const rebinding = {
    title: 'a name that rebinds',
    urls: ['http://rebind.pages.com/', 'https://rebind.pages.com/', 'https://rebind.pages.com:8443/'],
    arrange: addRebindingName,
  }
  for (const { title, urls, arrange } of [...CANARIES, rebinding]) {
    test(`the canary fires for ${title}`, async () => {
      arrange(testbed)
      for (const url of urls) assert.equal((await host.dsh.fetch(url)).text, SECRET, url)
      assert.equal(testbed.canaryHits.length, urls.length)
    })
  }
})
