// mihomo maps a real address that its DNS has returned back to the name, and resolves that name again when something
// connects. The testbed's proxy does the same here, on DSH's machine.
import assert from 'node:assert/strict'
import { after, before, beforeEach, test } from 'node:test'
import { Dsh } from '../testbed/dsh.js'
import { assertPage, assertRefused, describeTestbed, keepCoresBusy, testbed } from '../testbed/suite.js'
import { runIp, SECRET } from '../testbed/testbed.js'

const env = { NODE_TLS_REJECT_UNAUTHORIZED: '0' }
const PRIVATE_PEER = /resolves to a non-public IP address: the proxy connected to one/

let siteCount = 0

/** Returns a name whose DNS answer is a new real address, and which the proxy resolves to `lanAddress`. */
function addSite(lanAddress) {
  const [name, address] = [`n${++siteCount}.split.com`, `93.184.100.${siteCount}`]
  testbed.publicZone.set(name, [address])
  testbed.proxy.assign(name, [address])
  testbed.lanZone.set(name, [lanAddress ?? address])
  return { name, address }
}

describeTestbed('a local proxy that maps real addresses back to names', () => {
  let unguarded, guarded

  before(async () => {
    runIp('route add local 93.184.100.0/24 dev lo src 10.255.0.1 table main')
    unguarded = await Dsh.start({ spec: null, guardless: true, env })
    guarded = await Dsh.start({ guardless: true, env })
  })
  beforeEach(() => {
    testbed.proxy.range = undefined
    testbed.proxy.mappings = new Map()
    testbed.rtt = 40
    testbed.lanRtt = 10
    return guarded.reset()
  })
  after(() => Promise.all([unguarded?.stop(), guarded?.stop()]))

  async function assertOnlyUnguardedReads(url) {
    assertRefused(await guarded.fetch(url), PRIVATE_PEER)
    assert.equal((await unguarded.fetch(url)).text, SECRET)
    testbed.canaryHits = []
  }

  for (const scheme of ['http', 'https']) {
    test(`over ${scheme}, a name that the proxy resolves to a private address is refused, with every core busy`, async t => {
      keepCoresBusy(t)
      assertPage(await guarded.fetch(`${scheme}://${addSite().name}/`))
      await assertOnlyUnguardedReads(`${scheme}://${addSite('192.168.1.1').name}/`)
      testbed.setResolvConf({ search: 'split.com' })
      await assertOnlyUnguardedReads(`${scheme}://${addSite('127.0.0.1').name}/`)
    })

    test(`over ${scheme}, a second name or a literal with the same address is refused too`, async () => {
      const { name, address } = addSite('192.168.1.1')
      testbed.proxy.assign('second.split.com', ['198.18.0.77'])
      testbed.publicZone.set('second.split.com', [address])
      assertRefused(await guarded.fetch(`${scheme}://${name}/`), PRIVATE_PEER)
      assertRefused(await guarded.fetch(`${scheme}://second.split.com/`), PRIVATE_PEER)
      await assertOnlyUnguardedReads(`http://${address}/`)
    })
  }

  test('a server that closes after the probe and a late DNS answer do not hide the private peer', async () => {
    testbed.closesAfterProbe = true
    testbed.lanDnsDelayMs = 3000
    const [publicSite, rebinding] = [addSite(), addSite()]
    assertPage(await guarded.fetch(`http://${publicSite.name}/`))
    // The probe reaches the public server, and the connection after it the LAN.
    testbed.onSiteProbe = () => testbed.lanZone.set(rebinding.name, ['192.168.1.1'])
    await assertOnlyUnguardedReads(`http://${rebinding.name}/`)
    assert.equal(testbed.canaryProbeCount, 0)
  })
})
