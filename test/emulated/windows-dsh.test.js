// DSH's own Windows build, with the plugin installed by its own command and Windows's pnpm.
import assert from 'node:assert/strict'
import { readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { after, before, test } from 'node:test'
import { ROOT } from '../../scripts/shell.js'
import { getForeignSystems } from '../../scripts/tools.js'
import { runCommand } from '../testbed/command.js'
import { Dsh, ROW } from '../testbed/dsh.js'
import { createTempDirectory } from '../testbed/install.js'
import { SECRET } from '../testbed/testbed.js'
import { assertPage, assertRefused, waitUntil, testbed, describeTestbed } from '../testbed/suite.js'
import { WEB_PATCH } from '../testbed/web.js'
import { prepareWine, start, runOrThrow, WINE } from './wine.js'

const { windowsDsh, windowsPnpm } = getForeignSystems()

const toWindowsPath = path => `Z:${path.replaceAll('/', '\\')}`

/** Packs the checkout. With a version, its addon gets a new name too, as a release's does. */
async function packPlugin(version) {
  const directory = createTempDirectory('pack')
  await runCommand('npm', ['pack', '--offline', '--pack-destination', directory], { cwd: ROOT })
  const tarball = join(directory, readdirSync(directory)[0])
  if (!version) return toWindowsPath(tarball)
  await runCommand('tar', ['-xzf', tarball], { cwd: directory })
  const manifest = join(directory, 'package/package.json')
  writeFileSync(manifest, JSON.stringify({ ...JSON.parse(readFileSync(manifest)), version }))
  const prebuilds = join(directory, 'package/prebuilds')
  const addon = readdirSync(prebuilds).find(name => name.startsWith('win32-x64'))
  renameSync(join(prebuilds, addon), join(prebuilds, 'win32-x64.newer.node'))
  await runCommand('tar', ['-czf', tarball, 'package'], { cwd: directory })
  return toWindowsPath(tarball)
}

describeTestbed("DSH's Windows build", () => {
  const home = createTempDirectory('home')
  const install = { home, profile: 'web', patchFile: join(home, 'profiles/web/cordis.patch.yml') }
  const bin = dirname(windowsPnpm)
  const env = { DSH_HOME: toWindowsPath(home), WINEPATH: toWindowsPath(bin), pnpm_config_update_notifier: 'false' }
  const runPluginCommand = (...args) => runOrThrow([...WINE, windowsDsh, 'plugin', '--profile', 'web', ...args], env)
  let dsh

  async function startDsh() {
    const spawnForeign = (args, variables) => start([...WINE, windowsDsh, ...args], { ...env, ...variables })
    dsh = await Dsh.start({ install, spawnForeign, patch: WEB_PATCH, args: ['--no-open'] })
  }

  async function assertGuarded() {
    testbed.reset()
    testbed.publicZone.set('loop.inside.com', ['127.0.0.1'])
    for (const scheme of ['https', 'http']) {
      assertPage(await dsh.fetch(`${scheme}://a.pages.com/`))
      assertRefused(await dsh.fetch(`${scheme}://loop.inside.com/`))
    }
  }

  before(async () => {
    await prepareWine()
    await runPluginCommand('add', await packPlugin())
    await startDsh()
  })
  after(() => dsh?.stop())

  test('fetches a public page, and refuses a private one', async () => {
    assert.equal(await dsh.run(() => process.platform), 'win32')
    await assertGuarded()
  })

  test('saves a setting, which holds at once', async () => {
    assertRefused(await dsh.fetch('http://localhost:3000/'))
    assert.equal((await dsh.runSlashCommand('allow localhost:3000')).kind, 'success')
    assert.match(readFileSync(install.patchFile, 'utf8'), /allowHosts:\s+- "localhost:3000"/)
    assert.equal((await dsh.fetch('http://localhost:3000/')).text, SECRET)
  })

  test('is upgraded while the addon is loaded, and runs the new version after a restart', async () => {
    await runPluginCommand('add', await packPlugin('9.0.0'))
    const addons = readdirSync(join(home, 'profiles/web/node_modules', ROW, 'prebuilds'))
    assert.deepEqual(
      addons.filter(name => name.startsWith('win32-x64')),
      ['win32-x64.newer.node'],
    )
    await waitUntil(assertGuarded)
    await dsh.stop()
    await startDsh()
    await assertGuarded()
    assert.match((await dsh.runSlashCommand('')).text, /^Protected\.[^]*may read localhost:3000/)
    assert.deepEqual(readdirSync(join(home, 'cache', ROW)).sort(), ['dsh', 'running', 'win32-x64.newer.node'])
  })
})
