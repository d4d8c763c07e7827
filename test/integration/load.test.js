import assert from 'node:assert/strict'
import { test } from 'node:test'
import { HAS_OWN_CHECK } from '../testbed/install.js'
import { runLoad } from '../testbed/load.js'
import { testbed, describeTestbed, startDsh } from '../testbed/suite.js'

describeTestbed('load', () => {
  const skip = !HAS_OWN_CHECK && "needs DSH 0.2.1's resolveAddresses"
  test('10,000 decisions, 500 at once, are all correct and leak nothing', { skip }, async () => {
    assert.equal(
      (await runLoad(testbed, { kind: 'decision', count: 10_000, names: 2000, concurrency: 500 })).at(-1).done,
      10_000,
    )
  })

  test('a burst of names that point at loopback bounds our threads', async t => {
    const dsh = await startDsh(t)
    const names = Array.from({ length: 1000 }, (_, index) => `ad-${index}.pages.com`)
    for (const name of names) testbed.proxy.assign(name, ['127.0.0.1'])
    const results = await dsh.run(
      ({ fetch }, hosts) => Promise.all(hosts.map(name => fetch(`https://${name}/`))),
      names,
    )
    assert.deepEqual([...new Set(results.map(({ code }) => code))], ['WEB_BLOCKED_URL'])
    t.diagnostic(`${dsh.getUsage().guardThreads} threads`)
    assert.ok(dsh.getUsage().guardThreads <= 130)
  })

  test('500 whole fetches are all correct and leak nothing', async () => {
    assert.equal((await runLoad(testbed, { kind: 'fetch', count: 500, names: 100, concurrency: 50 })).at(-1).done, 500)
  })
})
