import assert from 'node:assert/strict'
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { ROW } from '../testbed/dsh.js'
import { createHome, HAS_OWN_CHECK } from '../testbed/install.js'
import { SECRET, SITE } from '../testbed/testbed.js'
import { assertPage, assertRefused, waitUntil, testbed, describeTestbed, startDsh } from '../testbed/suite.js'
import { createWebHome, startWeb } from '../testbed/web.js'

function replaceAddons(change) {
  const install = createHome()
  const directory = join(install.packageDirectory, 'prebuilds')
  for (const file of readdirSync(directory)) {
    // Removed first, because pnpm links files to its store.
    rmSync(join(directory, file))
    change(join(directory, file))
  }
  return { install }
}

const BROKEN = {
  'a missing addon': [
    () => replaceAddons(() => {}),
    /there is no addon for linux-\w+-gnu: reinstall the plugin, or run "npm run addon"/,
  ],
  'a damaged addon': [
    () => replaceAddons(file => writeFileSync(file, 'damaged')),
    /the addon linux-.* can't load .*reinstall the plugin/,
  ],
}

/**
 * Each config has one mistake, beside an allowed host that must keep working. `address` is where https then connects.
 */
const MISTAKES = {
  'a mistyped mode': [{ mode: 'atuo' }, /mode: "atuo" is not auto, hostname, real-ip or trust-proxy/, SITE],
  'a mistyped key for the mode': [{ mdoe: 'real-ip' }, /mdoe: is not a setting; did you mean mode/, SITE],
  'a number for a list': [{ ipv4Ranges: 198 }, /ipv4Ranges: 198 is not a list of strings/],
  'an unknown key': [{ colour: null }, /colour: is not a setting; the keys are allowHosts/],
  'a host whose port stands apart': [
    { allowHosts: ['localhost:3000', 'localhost 3001'] },
    /allowHosts: "localhost 3001" has words that would each become a host/,
  ],
}

describeTestbed('failing closed', () => {
  for (const [title, [mistake, message, address]] of Object.entries(MISTAKES)) {
    test(`${title} affects only its own setting`, async t => {
      const dsh = await startDsh(t, {
        guardless: true,
        config: { allowHosts: ['localhost:3000'], ...(!mistake.mdoe && { mode: 'hostname' }), ...mistake },
      })
      testbed.publicZone.set('loop.inside.com', ['127.0.0.1'])
      assertPage(await dsh.fetch('https://a.pages.com/'))
      assert.deepEqual(testbed.dials, [`${address ?? testbed.proxy.getFakeAddress('a.pages.com')}:443`])
      for (const url of ['http://127.0.0.1/', 'http://localhost:3001/', 'https://loop.inside.com/'])
        assertRefused(await dsh.fetch(url))
      assert.equal((await dsh.fetch('http://localhost:3000/')).text, SECRET)
      assert.equal(dsh.messages.length, 1)
      assert.match(dsh.messages[0], message)
    })
  }

  for (const config of [{ resolvers: ['dns.mine'] }, { resolver: ['tls://dns.mine.net'] }, 'real-ip']) {
    test(`with ${JSON.stringify(config)}, no resolver receives a name, and none passes unverified`, async t => {
      const dsh = await startDsh(t, {
        guardless: true,
        config,
        env: { HTTP_PROXY: testbed.httpProxy, NO_PROXY: 'direct.pages.com' },
      })
      for (const name of ['direct', 'proxied'])
        assertRefused(await dsh.fetch(`https://${name}.pages.com/`), /has no valid DNS server/)
      assertPage(await dsh.fetch(`http://${SITE}/`))
      assert.deepEqual(
        testbed.allResolvers.map(resolver => resolver.connections),
        [0, 0, 0, 0],
      )
    })
  }

  test("without any of DSH's optional packages, it still guards", async t => {
    const install = createHome()
    for (const name of readdirSync(install.packageDirectory, { recursive: true }).filter(file =>
      file.endsWith('.js'),
    )) {
      const file = join(install.packageDirectory, name)
      const text = readFileSync(file, 'utf8').replaceAll("'@deepseek-ai/", "'@absent/")
      rmSync(file)
      writeFileSync(file, text)
    }
    const dsh = await startDsh(t, { install, guardless: true })
    assertPage(await dsh.fetch('https://a.pages.com/'))
    assertRefused(await dsh.fetch('http://127.0.0.1/'))
  })

  for (const [title, [options, message]] of Object.entries(BROKEN)) {
    test(`with ${title}, a provider with no address check refuses fetches and says what to fix`, async t => {
      const dsh = await startDsh(t, { ...options(), guardless: true })
      for (const url of ['http://127.0.0.1/', 'https://a.pages.com/']) assertRefused(await dsh.fetch(url), message)
      assert.equal(dsh.messages.length, 1)
      assert.match(dsh.messages[0], message)
    })

    if (HAS_OWN_CHECK) {
      test(`with ${title}, DSH 0.2.1 keeps its own check and says what to fix`, async t => {
        const dsh = await startDsh(t, options())
        for (const url of ['http://127.0.0.1/', 'https://a.pages.com/']) assertRefused(await dsh.fetch(url), message)
        assertPage(await dsh.fetch(`http://${SITE}/`))
        assert.equal(dsh.messages.length, 1)
      })
    }
  }

  test('a profile written by hand has the same effect as a normalized one, and a bad edit while DSH runs costs only itself', async t => {
    const install = createWebHome()
    const writeConfig = lines =>
      writeFileSync(
        install.patchFile,
        [`- id: ${ROW}`, '  config:', ...lines.map(line => `    ${line}`), ''].join('\r\n'),
      )
    writeConfig([
      'mode: Real-IP',
      'ipv4Ranges: |',
      '  - "198.19.0.1/16" # mihomo',
      '',
      '  ２８。０。０。１／８，11.0.0.1',
      'allowHosts: LOCALHOST：3000',
      'ipv6Ranges:',
    ])
    const dsh = await startWeb(install, { guardless: true })
    t.after(() => dsh.stop())
    const assertSettingsHold = async () => {
      testbed.reset()
      assertRefused(await dsh.fetch('http://localhost/'))
      assertPage(await dsh.fetch(`https://n${dsh.messages.length}.pages.com/`))
      assert.deepEqual(testbed.dials, [`${SITE}:443`])
      assert.equal((await dsh.fetch('http://localhost:3000/')).text, SECRET)
    }
    await assertSettingsHold()
    assert.deepEqual(dsh.messages, [])

    writeConfig(['mdoe: auto', 'allowHosts: [localhost:3000]'])
    await waitUntil(() =>
      assert.match(dsh.messages.join('\n'), /^[^\n]*error in the setting mdoe: is not a setting[^\n]*$/),
    )
    await assertSettingsHold()
    writeConfig(['allowHosts: [localhost:99999]'])
    await waitUntil(() => assert.equal(dsh.messages.length, 2))
    testbed.reset()
    assertRefused(await dsh.fetch('http://localhost:3000/'))
    writeConfig(['allowHosts: !!js "\'localhost:\' + 3001"'])
    await waitUntil(async () => assert.equal((await dsh.fetch('http://localhost:3001/')).text, SECRET))
  })
})
