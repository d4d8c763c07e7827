import assert from 'node:assert/strict'
import { test } from 'node:test'
import { getDshExecutable } from '../../scripts/tools.js'
import { runCommand } from '../testbed/command.js'
import { createHome, createDshEnv } from '../testbed/install.js'
import { askModelToFetch } from '../testbed/model.js'
import { testbed, describeTestbed } from '../testbed/suite.js'

describeTestbed('the real web_fetch tool', () => {
  test('returns the page or the reason to the model, in a headless run', async () => {
    testbed.publicZone.set('loop.inside.com', ['127.0.0.1'])
    testbed.onSiteHit = () => {
      testbed.http2 = true
    }
    const install = createHome({ profile: 'headless' })
    const results = await askModelToFetch(install, [
      'https://one.pages.com/',
      'https://two.pages.com/',
      'http://loop.inside.com/',
    ])
    assert.match(
      results.join('\n'),
      /public page of one[^]*public page of two[^]*"loop\.inside\.com" resolves to a non-public IP address\. Nobody could be asked/,
    )
    assert.deepEqual(testbed.canaryHits, [])

    const [, advice] = /The user can allow it with: dsh (.*)/.exec(results[2])
    const followed = await runCommand('sh', ['-c', `"${getDshExecutable()}" ${advice}`], {
      env: createDshEnv(install.home),
    })
    assert.equal(followed.code, 0, followed.stderr)
    assert.match((await askModelToFetch(install, ['http://loop.inside.com/']))[0], /private data/)
  })
})
