import assert from 'node:assert/strict'
import { test } from 'node:test'
import { ROW } from '../testbed/dsh.js'
import { LAN, SITE } from '../testbed/testbed.js'
import { assertPage, assertRefused, describeDsh, testbed } from '../testbed/suite.js'

const V6 = '2606:2800:220:1::1'

/** Runs inside DSH: every calling form, through bindings that were imported before the plugin's hook. */
async function lookUpEveryWay({ early, require }, name) {
  const { lookup, promisesLookup } = early()
  const { ADDRCONFIG, ALL, V4MAPPED } = require('node:dns')
  const getOutcome = run =>
    Promise.resolve()
      .then(run)
      .catch(({ code, syscall, hostname }) => ({ code, syscall, hostname }))
  const forms = [
    [],
    [4],
    [6],
    [{ family: 'IPv4' }],
    [{ family: 'IPv6', all: true }],
    [{ all: true, order: 'ipv4first' }],
    [{ all: true, order: 'ipv6first' }],
    [{ order: 'ipv6first' }],
    [{ verbatim: false }],
    [{ family: 6, all: true, hints: V4MAPPED | ALL }],
    [{ family: 4, hints: ADDRCONFIG }],
    [5],
    [{ all: 'yes' }],
    [{ order: 'random' }],
    ['4'],
  ]
  const results = [
    await getOutcome(() => lookup(name)),
    await getOutcome(() => lookup(7, () => {})),
    [lookup.name, lookup.length],
  ]
  for (const form of forms) {
    // Without the order option, the system selects the order.
    const args = form.length > 0 ? form : [{ order: 'ipv4first' }]
    results.push(
      await getOutcome(
        () =>
          new Promise((resolve, reject) =>
            lookup(name, ...args, (error, ...found) => (error ? reject(error) : resolve(found))),
          ),
      ),
      await getOutcome(() => promisesLookup(name, ...args)),
      await getOutcome(() => require('node:util').promisify(lookup)(name, ...args)),
    )
  }
  return results
}

describeDsh('processLookup', {}, host => {
  const lookUp = name =>
    host.dsh.run(
      ({ early }, given) =>
        new Promise(resolve => early().lookup(given, (error, address) => resolve(error?.code ?? address))),
      name,
    )

  test('every calling form returns what Node returns on a network with no proxy', async () => {
    testbed.publicZone.set('dual.pages.com', [SITE, V6])
    testbed.proxy.assign('gone.pages.com', 'NXDOMAIN')
    testbed.proxy.assign('dual.pages.com', [SITE, V6])
    const names = ['dual.pages.com', 'gone.pages.com', 'localhost', '198.18.0.9', '::1']
    const lookUpAll = () => Promise.all(names.map(name => host.dsh.run(lookUpEveryWay, name)))
    const expected = await lookUpAll()
    testbed.proxy.assign('dual.pages.com', ['198.18.0.9', 'fdfe:dcba:9876::9'])
    assert.notDeepEqual(await lookUpAll(), expected)
    await host.dsh.configure({ processLookup: true })
    assert.deepEqual(await lookUpAll(), expected)
    assert.deepEqual(testbed.getQueriedNames(), ['dual.pages.com'])
  })

  test('global fetch follows', async () => {
    await host.dsh.configure({ processLookup: true })
    assert.match(
      await host.dsh.run(() => globalThis.fetch('https://global.pages.com/').then(response => response.text())),
      /^public page/,
    )
    assert.deepEqual(testbed.dials, [`${SITE}:443`])
  })

  test("the system's answer is kept for private answers, local and allowed names, and failed recovery", async () => {
    await host.dsh.configure({ processLookup: true, allowHosts: ['wiki.inside.com:443'] })
    testbed.proxy.assign('nas.inside.com', [LAN])
    assert.equal(await lookUp('nas.inside.com'), LAN)
    for (const name of ['router.lan', 'wiki.inside.com'])
      assert.equal(await lookUp(name), testbed.proxy.getFakeAddress(name))
    assert.deepEqual(testbed.getQueriedNames(), [])
    testbed.publicZone.set('lan.inside.com', [LAN])
    for (const name of ['lan.inside.com', 'missing.inside.com'])
      assert.equal(await lookUp(name), testbed.proxy.getFakeAddress(name))
    testbed.setFault('reset')
    assert.equal(await lookUp('dark.pages.com'), testbed.proxy.getFakeAddress('dark.pages.com'))
  })

  test('it switches live, is undone on unload, and changes no web_fetch decision', async () => {
    const fake = testbed.proxy.getFakeAddress('live.pages.com')
    await host.dsh.run(({ early, state }) => {
      state.lookups = early()
    })
    assert.equal(await lookUp('live.pages.com'), fake)
    await host.dsh.configure({ processLookup: true, mode: 'hostname' })
    assert.equal(await lookUp('live.pages.com'), SITE)
    assertPage(await host.dsh.fetch('https://live.pages.com/'))
    assert.deepEqual(testbed.dials, [`${fake}:443`])
    assertRefused(await host.dsh.fetch('http://router.lan/'))
    await host.dsh.configure({ processLookup: true, mode: 'trust-proxy' })
    assert.equal(await lookUp('live.pages.com'), fake)
    await host.dsh.updateRow(ROW, { disabled: true })
    assert.ok(
      await host.dsh.run(({ early, state }) =>
        Object.entries(early()).every(([name, lookup]) => state.lookups[name] === lookup),
      ),
    )
    await host.dsh.updateRow(ROW, { disabled: null })
  })
})
