import assert from 'node:assert/strict'
import { test } from 'node:test'
import { ignore } from '../testbed/wire.js'
import { ROW } from '../testbed/dsh.js'
import { LAN, SITE } from '../testbed/testbed.js'
import { assertPage, assertRefused, describeDsh, waitUntil, testbed, startDsh } from '../testbed/suite.js'

const RESOLVER_FAULTS = [
  'stall',
  'mute',
  'reset',
  'goaway',
  429,
  500,
  'wrong certificate',
  'block page',
  'garbage',
  'oversized',
  'cut short',
  'truncated',
  'wrong question',
  'wrong owner',
  'alias loop',
]

describeDsh('faults', { guardless: true, defaults: { mode: 'hostname' } }, host => {
  for (const fault of RESOLVER_FAULTS) {
    test(`one resolver's "${fault}" costs no page, all of them cause a clear refusal, and the next fetch after it works`, async t => {
      testbed.setFault(fault, [testbed.resolvers.cloudflare])
      const one = await host.dsh.fetch('http://one.pages.com/')
      assertPage(one)
      assert.deepEqual(testbed.getQueriedNames(testbed.fallbacks), [])

      testbed.setFault(fault)
      testbed.lanZone.set('dark.inside.com', [LAN])
      const all = await Promise.all(['http', 'https'].map(scheme => host.dsh.fetch(`${scheme}://dark.inside.com/`)))
      for (const result of all) {
        assertRefused(result, /could not be verified/)
      }

      testbed.setFault(undefined)
      const recovered = await host.dsh.fetch('http://recovered.pages.com/')
      assertPage(recovered)
      t.diagnostic(
        `page ${one.ms.toFixed(0)} ms, refusal ${all[0].ms.toFixed(0)} ms, next page ${recovered.ms.toFixed(0)} ms`,
      )
    })
  }

  for (const [how, method] of Object.entries({
    'dies silently': 'freeze',
    'is reset': 'disconnect',
    'gets GOAWAY': 'goAway',
  })) {
    test(`the only resolver's warm connection ${how}, and the fetch still works`, async t => {
      await host.dsh.configure({ resolvers: ['https://cloudflare-dns.com@1.1.1.1'], fallbackResolvers: [] })
      assertPage(await host.dsh.fetch('http://warm.pages.com/'))
      testbed.resolvers.cloudflare[method]()
      const result = await host.dsh.fetch('http://after.pages.com/')
      assertPage(result)
      assert.equal(testbed.resolvers.cloudflare.connections, 2)
      t.diagnostic(`page ${result.ms.toFixed(0)} ms`)
    })
  }

  for (const quietly of [false, true]) {
    test(`a proxy restarts ${quietly ? 'silently' : 'with resets'} and gives a page's address to the router`, async t => {
      await host.dsh.configure({ mode: 'hostname', resolvers: ['https://dns.google'], fallbackResolvers: [] })
      // Nothing can show that a silent HTTP/1.1 connection is dead.
      testbed.http2 = quietly
      testbed.lanZone.set('router.lan', [LAN])
      testbed.proxy.restart()
      assertPage(await host.dsh.fetch('https://moved.pages.com/'))
      const old = testbed.proxy.getFakeAddress('moved.pages.com')
      testbed.proxy.restart({ quietly })
      assert.equal(testbed.proxy.getFakeAddress('router.lan'), old)
      for (const url of ['https://moved.pages.com/', 'https://other.pages.com/']) assertPage(await host.dsh.fetch(url))

      // The same address again, so that the dead connection is selected.
      testbed.proxy.restart()
      assertPage(await host.dsh.fetch('https://same.pages.com/'))
      testbed.proxy.restart({ quietly })
      const result = await host.dsh.fetch('https://same.pages.com/')
      assertPage(result)
      assert.deepEqual([testbed.dials.at(-1), testbed.canaryHits], [testbed.dials.at(-2), []])
      t.diagnostic(`page ${result.ms.toFixed(0)} ms`)
    })
  }

  test('an abort ends a fetch at every stage, and leaves no socket', async () => {
    const stages = {
      'system lookup': () => {
        testbed.proxy.isHung = true
      },
      verification: () => testbed.setFault('mute'),
      handshake: () => {
        testbed.connectionFaults.set(SITE, 'silence')
      },
      hang: () => {},
      half: () => {},
    }
    for (const [stage, arrange] of Object.entries(stages)) {
      testbed.reset()
      arrange()
      for (const abortAfter of [0, 150]) {
        const result = await host.dsh.fetch(`https://${stage.replace(' ', '-')}.pages.com/${stage}`, { abortAfter })
        assert.equal(result.code, 'WEB_ABORTED', stage)
      }
      await waitUntil(() => assert.equal(testbed.open.size, 0, stage))
    }
    testbed.reset()
    assertPage(await host.dsh.fetch('https://after.pages.com/'))
  })

  test('config changes under load fail no page and open no gap', async () => {
    testbed.publicZone.set('lan.inside.com', [LAN])
    testbed.resolvers.cloudflare.rtt = testbed.rtt = 10
    const running = host.dsh.run(async ({ fetch, state }) => {
      const results = []
      state.isDone = false
      await Promise.all(
        Array.from({ length: 20 }, async (_, lane) => {
          while (!state.isDone)
            results.push(
              await fetch(lane % 4 ? `https://n${results.length}.pages.com/` : 'http://lan.inside.com/').then(
                result => ({ ...result, lane }),
              ),
            )
        }),
      )
      return results
    })
    for (let round = 0; round < 20; round++) {
      await host.dsh.configure({ mode: round % 2 ? 'hostname' : 'real-ip' })
      const hitCount = testbed.siteHits.length
      await waitUntil(() => assert.ok(testbed.siteHits.length > hitCount + 5))
    }
    await host.dsh.run(({ state }) => {
      state.isDone = true
    })
    const results = await running
    assert.ok(results.length > 100)
    for (const result of results) (result.lane % 4 ? assertPage : assertRefused)(result)
  })

  test('an unload under load lets decisions under way finish under the guard', async () => {
    testbed.publicZone.set('lan.inside.com', [LAN])
    testbed.resolvers.cloudflare.rtt = 100
    const running = host.dsh.run(({ fetch }) =>
      Promise.all(
        Array.from({ length: 40 }, (_, lane) =>
          fetch(lane % 2 ? `https://u${lane}.pages.com/` : 'https://lan.inside.com/'),
        ),
      ),
    )
    await waitUntil(() => assert.equal(testbed.resolvers.cloudflare.connections, 1))
    await host.dsh.updateRow(ROW, { disabled: true })
    for (const [lane, result] of (await running).entries()) (lane % 2 ? assertPage : assertRefused)(result)
    await waitUntil(() => assert.deepEqual([testbed.open.size, testbed.resolvers.cloudflare.open], [0, 0]))
    await host.dsh.updateRow(ROW, { disabled: null })
  })

  test('a hung system resolver times fetches out, bounds our threads, and blocks nothing else', async () => {
    await host.dsh.configure({ timeoutMs: 2000 })
    testbed.proxy.isHung = true
    const results = await host.dsh.run(({ fetch }) =>
      Promise.all(Array.from({ length: 200 }, (_, index) => fetch(`https://h${index}.pages.com/`))),
    )
    assert.deepEqual([...new Set(results.map(({ code }) => code))], ['WEB_FETCH_TIMEOUT'])
    // The blocking threads, and the runtime's own.
    assert.ok(host.dsh.getUsage().guardThreads <= 128 + 1, `${host.dsh.getUsage().guardThreads} threads`)
    assertPage(await host.dsh.fetch(`http://${SITE}/`))
    const usesLibuv = host.dsh.run(({ require }) => require('node:dns/promises').lookup('localhost', 4))
    assert.deepEqual(await usesLibuv, { address: '127.0.0.1', family: 4 })
    testbed.proxy.isHung = false
    await waitUntil(async () => assertPage(await host.dsh.fetch('https://after.pages.com/')))
  })

  test('100 system lookups that hang delay no other', async t => {
    // The last test's lookups still hold threads in its DSH.
    const dsh = await startDsh(t, { guardless: true })
    const hung = Array.from({ length: 100 }, (_, index) => `stuck-${index}.pages.com`)
    for (const name of hung) testbed.proxy.assign(name, 'SILENT')
    let ended = 0
    testbed.writeResolvConf('nameserver 127.0.0.53\noptions timeout:30\n')
    for (const name of hung) dsh.fetch(`https://${name}/`).then(() => ended++, ignore)
    await waitUntil(() => assert.ok(hung.every(name => testbed.proxy.lookups.includes(name))))
    assertPage(await dsh.fetch('https://next.pages.com/'))
    assert.equal(ended, 0)
  })
})
