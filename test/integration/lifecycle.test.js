import assert from 'node:assert/strict'
import { readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { ROW, SELECT_HTTP_FAKEIP } from '../testbed/dsh.js'
import { createHome, createGitSpec, HAS_OWN_CHECK } from '../testbed/install.js'
import { LAN, SECRET } from '../testbed/testbed.js'
import { assertPage, assertRefused, waitUntil, testbed, describeTestbed, startDsh } from '../testbed/suite.js'
import { createWebHome, startWeb } from '../testbed/web.js'

const getFootprint = dsh =>
  dsh.run(({ ctx }) => ({
    providers: [...ctx.web.fetchProviders.keys()].sort(),
    onMap: Object.keys(ctx.web.fetchProviders),
    onProvider: Object.entries(ctx.web.fetchProviders.get('http')).map(
      ([key, value]) => `${key} ${value?.name ?? JSON.stringify(value)}`,
    ),
  }))

async function assertGuarded(dsh) {
  testbed.canaryHits = []
  testbed.lanZone.set('router.lan', [LAN])
  assertPage(await dsh.fetch('https://a.pages.com/'))
  assertRefused(await dsh.fetch('http://router.lan/'), /it names a device on the local network/)
}

/** Runs inside DSH: another plugin, which wraps methods and later restores the previous ones. */
function wrapAsAnotherPlugin({ ctx, state }, name) {
  const provider = ctx.web.fetchProviders.get('http')
  const saved = ['fetch', 'requestOnce', 'resolveAddresses']
    .filter(method => provider[method])
    .map(method => [method, provider[method]])
  state[name] = {
    calls: [],
    unload: () =>
      saved.forEach(([method, inner]) => {
        provider[method] = inner
      }),
  }
  for (const [method, inner] of saved) {
    provider[method] = function (...args) {
      state[name].calls.push(method)
      return inner.apply(this, args)
    }
  }
}

describeTestbed('lifecycle', () => {
  test('disabling and enabling leaves no hook, socket or thread behind', async t => {
    const stock = await getFootprint(await startDsh(t, { spec: null }))
    const dsh = await startDsh(t, { config: { timeoutMs: 9000 } })
    for (let round = 0; round < 10; round++) {
      await assertGuarded(dsh)
      assert.ok(dsh.getUsage().guardThreads > 0)
      await dsh.updateRow(ROW, { disabled: true })
      assert.deepEqual(await getFootprint(dsh), stock)
      await waitUntil(() =>
        assert.deepEqual(
          [testbed.open.size, testbed.resolvers.cloudflare.open, dsh.getUsage().guardThreads],
          [0, 0, 0],
        ),
      )
      if (HAS_OWN_CHECK) assertRefused(await dsh.fetch('https://a.pages.com/'))
      await dsh.updateRow(ROW, { disabled: null })
    }
  })

  test('a provider that restarts is guarded again, and http-fakeip follows its limits', async t => {
    const dsh = await startDsh(t)
    await dsh.updateRow('web-fetch-http', { config: { maxBodyChars: 20 } })
    await assertGuarded(dsh)
    for (const provider of ['http', 'http-fakeip'])
      assert.equal((await dsh.fetch('https://a.pages.com/big?bytes=99', { provider })).text.length, 20)
  })

  test('installing changes no other row, and http-fakeip is used only when selected', async t => {
    const getWebConfig = dsh => dsh.run(({ row }) => row('web').options.config)
    const unselected = await startDsh(t, {
      patch: [
        { id: 'web', config: { searchProvider: 'mine' } },
        { id: 'web-deepseek-api', disabled: true },
      ],
    })
    assert.deepEqual(await getWebConfig(unselected), { searchProvider: 'mine' })
    await assertGuarded(unselected)
    await assertGuarded(await startDsh(t, { patch: [SELECT_HTTP_FAKEIP] }))
  })

  for (const guardless of [false, true]) {
    test(`other plugins' wrappers and ours outlive each other, ${guardless ? 'on a provider with no address check' : 'on DSH'}`, async t => {
      const dsh = await startDsh(t, { guardless })
      const setEnabled = isOn => dsh.updateRow(ROW, { disabled: isOn ? null : true })
      const unload = name => dsh.run(({ state }, key) => state[key].unload(), name)
      const takeCalls = name => dsh.run(({ state }, key) => state[key].calls.splice(0), name)
      const assertPinned = async () => {
        await assertGuarded(dsh)
        testbed.lanZone.set('rebind.pages.com', [LAN])
        assertPage(await dsh.fetch('http://rebind.pages.com/'))
      }

      await dsh.run(wrapAsAnotherPlugin, 'after')
      for (const config of [{ mode: 'hostname' }, {}]) {
        await dsh.configure(config)
        await assertPinned()
        assert.ok((await takeCalls('after')).filter(method => method === 'requestOnce').length >= 3)
      }
      await setEnabled(false)
      const unguarded = await dsh.fetch('http://router.lan/')
      assert.equal(
        unguarded.text ?? unguarded.error,
        guardless || !HAS_OWN_CHECK ? SECRET : 'URL hostname "router.lan" resolves to a non-public IP address',
      )
      assert.ok((await takeCalls('after')).includes('requestOnce'))

      // Its wrapper is now inside ours, so it restores our previous wrapper.
      await setEnabled(true)
      await assertPinned()
      assert.ok((await takeCalls('after')).includes('fetch'))
      await unload('after')
      await assertPinned()

      await setEnabled(false)
      await dsh.run(wrapAsAnotherPlugin, 'first')
      await dsh.run(wrapAsAnotherPlugin, 'second')
      await setEnabled(true)
      await unload('second')
      await assertPinned()
      await unload('first')
      await assertPinned()
    })
  }

  for (const [how, undo] of Object.entries({
    "puts the prototype's methods back":
      '(provider, name) => { provider[name] = Object.getPrototypeOf(provider)[name] }',
    'deletes our wrappers': '(provider, name) => delete provider[name]',
    'redefines the methods':
      '(provider, name) => Object.defineProperty(provider, name, { value: Object.getPrototypeOf(provider)[name], configurable: true })',
    'brings methods of its own':
      '(provider, name) => { provider[name] = (...args) => Object.getPrototypeOf(provider)[name].apply(provider, args) }',
  })) {
    test(`a plugin that ${how} before each fetch never removes the guard`, async t => {
      const dsh = await startDsh(t, { guardless: true })
      testbed.lanZone.set('rebind.pages.com', [LAN])
      for (let round = 0; round < 50; round++) {
        const unhook = () =>
          dsh.run(
            ({ ctx }, source) =>
              ['fetch', 'requestOnce'].forEach(name =>
                new Function(`return ${source}`)()(Map.prototype.get.call(ctx.web.fetchProviders, 'http'), name),
              ),
            undo,
          )
        await unhook()
        await assertGuarded(dsh)
        await unhook()
        assertPage(await dsh.fetch('http://rebind.pages.com/'))
      }
    })
  }

  test('a provider that can no longer be hooked is refused, and the status says so', async t => {
    const dsh = await startDsh(t, { guardless: true })
    assert.match((await dsh.runSlashCommand('status')).text, /^Protected/)
    await dsh.run(({ ctx }) => {
      const provider = ctx.web.fetchProviders.get('http')
      delete provider.requestOnce
      Object.freeze(provider)
    })
    assertRefused(await dsh.fetch('http://127.0.0.1/'), /requestOnce can't be replaced/)
    assert.match((await dsh.runSlashCommand('status')).text, /^The guard can't run: this DSH is not supported/)
  })

  test("our providers describe themselves to DSH's menu", async t => {
    const listed = await (
      await startDsh(t)
    ).run(({ ctx }) =>
      [...ctx.web.fetchProviders.values()]
        .filter(({ id }) => id.startsWith('http'))
        .map(({ id, title, description }) => ({ id, title, description })),
    )
    assert.deepEqual(
      listed.map(({ id, title }) => [id, title]),
      [
        ['http', undefined],
        ['http-fakeip', 'HTTP (Fake-IP Guard)'],
      ],
    )
    for (const { description } of listed)
      assert.match(`${description.en} ${description.zh}`, /blocks localhost and the LAN.*不会让模型访问本机/)
  })

  test("a conflicting plugin's row that is left in the profile is named at boot", async t => {
    const install = createHome()
    writeFileSync(install.patchFile, '- id: dsh-fakeip-bridge\n  config:\n    log: true\n')
    const dsh = await startDsh(t, { install })
    await waitUntil(() =>
      assert.match(dsh.messages.join('\n'), /^[^\n]*still names dsh-fakeip-bridge; remove that plugin[^\n]*$/),
    )
  })

  test('mounted twice, it still guards', async t => {
    const dsh = await startDsh(t, { guardless: true, patch: [{ insert: [{ id: 'second-copy', name: ROW }] }] })
    for (let round = 0; round < 100; round++) await assertGuarded(dsh)
  })

  test('an older plugin that lets fake addresses through opens nothing while ours is on', async t => {
    const dsh = await startDsh(t)
    await dsh.run(({ ctx, require }) => {
      ctx.web.fetchProviders.get('http').resolveAddresses = hostname =>
        require('node:dns/promises').lookup(hostname, { all: true })
    })
    await assertGuarded(dsh)
    testbed.proxy.assign('nas.inside.com', [LAN])
    assertRefused(await dsh.fetch('http://nas.inside.com/'))
  })

  test('a hot upgrade and a reinstall pair each JavaScript with its own addon, and leak no threads', async t => {
    function setVersion(directory, number) {
      const editFile = (file, change) =>
        writeFileSync(join(directory, file), change(readFileSync(join(directory, file), 'latin1')), 'latin1')
      editFile('package.json', text => text.replace(/"version": "[^"]+"/, `"version": "9.0.${number}"`))
      editFile(
        'native.js',
        text =>
          `${text}\nglobalThis.loadedReleases = [...globalThis.loadedReleases ?? [], [${number}, addon.SOURCE_HASH]]\n`,
      )
      for (const file of readdirSync(join(directory, 'prebuilds')).filter(name => name.startsWith('linux'))) {
        const [, hash] = file.split('.')
        editFile(`prebuilds/${file}`, text => text.replaceAll(hash, String(number).repeat(16)))
        renameSync(
          join(directory, 'prebuilds', file),
          join(directory, 'prebuilds', file.replace(hash, String(number).repeat(16))),
        )
      }
    }
    const createRelease = number => createGitSpec({ change: directory => setVersion(directory, number) })
    const dsh = await startWeb(createWebHome({ spec: createRelease(1) }))
    t.after(() => dsh.stop())
    const callPluginManager = (method, argument) =>
      dsh.run(({ ctx }, name, given) => ctx.get('pluginManager')[name](given), method, argument)
    await assertGuarded(dsh)
    t.diagnostic(JSON.stringify((await callPluginManager('installBundle', createRelease(2))).application))
    await assertGuarded(dsh)
    await callPluginManager('removeBundle', ROW)
    await waitUntil(() =>
      assert.deepEqual([testbed.open.size, testbed.resolvers.cloudflare.open, dsh.getUsage().guardThreads], [0, 0, 0]),
    )
    await callPluginManager('installBundle', createRelease(3))
    await assertGuarded(dsh)
    assert.deepEqual(
      await dsh.run(() => globalThis.loadedReleases),
      [1, 2, 3].map(number => [number, String(number).repeat(16)]),
    )
    // The probe's threads end once they reach their idle timeout.
    await waitUntil(() => assert.ok(dsh.getUsage().guardThreads <= 4), 30_000)
  })

  for (const [version, commit] of [
    ['0.1.0', '2a4d4b1'],
    ['0.2.0', '5acf4b3'],
    ['0.4.0', '08f31ae'],
  ]) {
    test(`a hot upgrade from ${version} keeps the stored settings and the guard`, async t => {
      const install = createWebHome({ spec: createGitSpec({ commit }) })
      const saved = readFileSync(new URL(`../fixtures/saved-by-${version}.yml`, import.meta.url), 'utf8')
      writeFileSync(install.patchFile, saved)
      const dsh = await startWeb(install)
      t.after(() => dsh.stop())
      const hasModeCommand = async () =>
        (await dsh.runSlashCommand('mode').catch(() => {}))?.text.startsWith('The mode is')
      assertPage(await dsh.fetch('https://a.pages.com/'))
      if (version === '0.1.0') assertRefused(await dsh.fetch('http://127.0.0.1:3000/'))
      assert.ok(!(await hasModeCommand()))
      await dsh.run(({ ctx }, spec) => ctx.get('pluginManager').installBundle(spec), createGitSpec())
      await assertGuarded(dsh)
      assert.equal((await dsh.fetch('http://127.0.0.1:3000/')).text, SECRET)
      assert.ok(await hasModeCommand())
      assert.equal(readFileSync(install.patchFile, 'utf8'), saved)
    })
  }

  test('a provider with neither private method is refused', async t => {
    const dsh = await startDsh(t, { patch: [{ id: 'web-fetch-http', disabled: true }] })
    await dsh.run(
      ({ ctx }) =>
        void ctx.web.registerFetchProvider({
          id: 'http',
          available: () => true,
          fetch: async ({ url }) => ({
            body: { content: await globalThis.fetch(url).then(response => response.text()) },
          }),
        }),
    )
    for (const url of ['https://a.pages.com/', 'http://127.0.0.1/']) {
      assertRefused(await dsh.fetch(url), /this DSH is not supported \(the provider has no requestOnce method/)
    }
  })
})
