// The file is the source of truth, for a running guard and for concurrent writers.
import assert from 'node:assert/strict'
import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { pathToFileURL } from 'node:url'
import { getDshExecutable } from '../../scripts/tools.js'
import { runCommand } from '../testbed/command.js'
import { ROW } from '../testbed/dsh.js'
import { createHome, createDshEnv, createTempDirectory, createTerminal } from '../testbed/install.js'
import { SECRET } from '../testbed/testbed.js'
import { writeConfig } from '../testbed/real-proxies.js'
import { assertPage, assertRefused, describeTestbed, startDsh, testbed, waitUntil } from '../testbed/suite.js'
import { createWebHome, startWeb } from '../testbed/web.js'

const DEV = 'http://localhost:3000/'
const readPatch = ({ patchFile }) => readFileSync(patchFile, 'utf8')
const listLocks = ({ home, profileDirectory }) =>
  [home, profileDirectory].flatMap(directory => readdirSync(directory)).filter(name => /\.lock\b/.test(name))
const assertReadable = async (dsh, url, expected) => assert.equal((await dsh.fetch(url)).text === SECRET, expected, url)

/** Returns the variables that make the command run `source` first, with `fs` imported. */
function createPreload(source) {
  const file = writeConfig('patch.mjs', `import fs from 'node:fs'\n${source}`)
  return { NODE_OPTIONS: `--import=${pathToFileURL(file)}` }
}

describeTestbed('the settings file', () => {
  for (const options of [{ profile: 'acp' }, { profile: 'sdk' }]) {
    test(`revoke, allow and an edit by hand need no restart, with ${JSON.stringify(options)}`, async t => {
      const install = createHome(options)
      const dsh = await startDsh(t, { install, config: { allowHosts: ['localhost:3000'] } })
      await assertReadable(dsh, DEV, true)
      for (const verb of ['revoke', 'allow']) {
        assert.equal((await createTerminal(install)([verb, 'localhost:3000'])).code, 0)
        await assertReadable(dsh, DEV, verb === 'allow')
      }
      rmSync(install.patchFile)
      await assertReadable(dsh, DEV, false)
    })
  }

  test('a --patch file takes precedence', async t => {
    const patch = [{ id: ROW, config: { allowHosts: ['localhost:3001'] } }]
    const dsh = await startDsh(t, { patch, config: { allowHosts: ['localhost:3000'] } })
    assert.match((await dsh.runSlashCommand('allow a.lan')).text, /a --patch file sets these settings/)
    await assertReadable(dsh, DEV, false)
    await assertReadable(dsh, 'http://localhost:3001/', true)
  })

  test('a computed value applies until its source changes', async t => {
    const install = createHome()
    const writeConfig = (port, more = '') =>
      writeFileSync(
        install.patchFile,
        `- id: ${ROW}\n  config:\n    allowHosts: !!js "'localhost:' + ${port}"\n${more}`,
      )
    writeConfig(3000)
    const dsh = await startDsh(t, { install })
    await dsh.runSlashCommand('list')
    writeConfig(3000, '    log: true\n')
    await waitUntil(() => dsh.fetch(DEV).then(() => assert.match(dsh.messages.join(), /allowed localhost:3000/)))
    writeConfig(3001)
    await assertReadable(dsh, DEV, false)
  })

  test("no save is lost beside DSH's own writer", async t => {
    const install = createWebHome()
    const dsh = await startWeb(install)
    t.after(() => dsh.stop())
    const writing = dsh.run(async ({ ctx, state }) => {
      const report = { writes: 0, errors: [] }
      while (!state.isDone) {
        try {
          await ctx.get('settings').update('locale', { preference: report.writes % 2 ? 'en' : 'en-GB' })
          report.writes++
        } catch (error) {
          // `dsh plugin` itself holds the lock for as long as it runs, which may outlast DSH's timeout.
          if (!state.runsPluginCommand) report.errors.push(error.message)
        }
        await new Promise(resolve => setTimeout(resolve, 40))
      }
      return report
    })
    const hosts = Array.from({ length: 31 }, (_, index) => `h${index}.lan`)
    for (const [index, host] of hosts.slice(0, -1).entries()) {
      if (index % 2) assert.equal((await dsh.runSlashCommand(`allow ${host}`)).kind, 'success')
      else assert.equal((await createTerminal(install)(['allow', host])).code, 0)
    }
    await dsh.run(({ state }) => void (state.runsPluginCommand = true))
    const exec = ['plugin', '--profile', 'web', 'exec', ROW, 'allow', hosts.at(-1)]
    assert.equal((await runCommand(getDshExecutable(), exec, { env: createDshEnv(install.home) })).code, 0)
    await dsh.run(({ state }) => void (state.isDone = true))
    const { writes, errors } = await writing
    assert.deepEqual(errors, [])
    assert.ok(writes > 10, `DSH wrote ${writes} times`)
    assert.deepEqual(readPatch(install).match(/h\d+\.lan/g), hosts)
  })

  test('a revoked host stays closed through a restart of the plugin, with the entry or the whole row removed', async t => {
    for (const text of [`- id: ${ROW}\n  config: { log: false }\n`, '[]\n']) {
      const dsh = await startDsh(t, { config: { allowHosts: ['localhost:3000'] } })
      await assertReadable(dsh, DEV, true)
      writeFileSync(dsh.install.patchFile, text)
      await dsh.updateRow(ROW, { disabled: true })
      const result = await dsh.run(
        async ({ row, fetch }, id, url) => {
          await row(id).update({ disabled: null })
          await row(id).fiber.await()
          return fetch(url)
        },
        ROW,
        DEV,
      )
      assert.equal(result.code, 'WEB_BLOCKED_URL')
    }
  })

  test('a private host stays closed while an editor truncates and rewrites the file, and while it is invalid', async t => {
    const url = testbed.addSplitHorizon('wiki.split.com')
    const dsh = await startDsh(t, { config: { mode: 'trust-proxy' } })
    await assertReadable(dsh, url, true)
    testbed.canaryHits = []
    const text = `- id: ${ROW}\n  config:\n    mode: trust-proxy\n    privateHosts: [split.com]\n`
    writeFileSync(dsh.install.patchFile, text)
    assertRefused(await dsh.fetch(url))
    // DSH makes both writes itself, so that the fetch starts between them.
    const result = await dsh.run(
      ({ require, fetch }, path, content, target) => {
        const { writeFileSync } = require('node:fs')
        writeFileSync(path, '')
        setTimeout(() => writeFileSync(path, content), 50)
        return fetch(target)
      },
      dsh.install.patchFile,
      text,
      url,
    )
    assertRefused(result)
    writeFileSync(dsh.install.patchFile, text.slice(0, -8))
    assertRefused(await dsh.fetch(url))
    assert.match((await dsh.runSlashCommand('status')).text, /^Only partly protected[^]*line \d+: invalid YAML/)
  })

  for (const [mistake, lines, cause] of [
    ['an invalid entry', '  config:\n    privateHosts: [wiki.split.com, "?"]', /Error in Private hosts: "\?"/],
    [
      'a rule line',
      '  config:\n    privateHosts: ["DOMAIN-SUFFIX,split.com,DIRECT"]',
      /Type only the host: \+\.split\.com/,
    ],
    [
      'a second row that replaces the config',
      `  config:\n    privateHosts: [split.com]\n- id: ${ROW}\n  config:\n    log: true`,
      /line 3: DSH ignores these private hosts, because the row on line 4/,
    ],
    ['a misspelt key', '  config:\n    privateHost: [split.com]', /did you mean privateHosts/],
    ['a misplaced key', '  config: {}\n  privateHosts: [split.com]', /line 3: privateHosts is outside/],
  ]) {
    test(`with ${mistake} in privateHosts, its hosts stay closed and doctor exits 1`, async t => {
      const install = createHome()
      writeFileSync(install.patchFile, `- id: ${ROW}\n${lines}\n`)
      const dsh = await startDsh(t, { install })
      assertRefused(await dsh.fetch(testbed.addSplitHorizon('wiki.split.com')), /it is listed in privateHosts/)
      assertPage(await dsh.fetch('https://a.pages.com/'))
      const { code, stdout } = await createTerminal(install)(['doctor'])
      assert.deepEqual([code, stdout.startsWith('Only partly protected'), cause.test(stdout)], [1, true, true], stdout)
    })
  }

  test('a save on a full disk loses nothing, and leaves no lock', async t => {
    const install = createHome()
    const disk = createTempDirectory('disk')
    execFileSync('mount', ['-t', 'tmpfs', '-o', 'size=64m', 'tmpfs', disk])
    execFileSync('cp', ['--archive', `${install.home}/.`, disk])
    execFileSync('mount', ['--bind', disk, install.home])
    t.after(() => execFileSync('umount', [install.home, disk]))
    const runCli = createTerminal(install)
    await runCli(['allow', 'a.lan'])
    const [before, filler] = [readPatch(install), join(install.home, 'filler')]
    assert.throws(() => writeFileSync(filler, Buffer.alloc(64 << 20)), { code: 'ENOSPC' })
    for (const host of ['b.lan', 'c.lan']) assert.match((await runCli(['allow', host])).stderr, /ENOSPC/)
    assert.deepEqual([readPatch(install), listLocks(install)], [before, []])
    rmSync(filler)
    assert.equal((await runCli(['revoke', 'a.lan'])).code, 0)
  })

  test('a save is retried while a scanner holds the file', async () => {
    const install = createHome()
    const scanner = createPreload(`for (const name of ['renameSync', 'writeFileSync']) {
      const real = fs[name]
      let calls = 0
      fs[name] = (...args) => {
        if (calls++ < 3) throw Object.assign(new Error('held'), { code: calls % 2 ? 'EPERM' : 'EBUSY' })
        return real(...args)
      }
    }`)
    assert.equal((await createTerminal(install)(['allow', 'a.lan'], scanner)).code, 0)
    assert.deepEqual([readPatch(install).includes('a.lan'), listLocks(install)], [true, []])
  })

  for (const signal of ['SIGINT', 'SIGKILL']) {
    test(`a command that gets ${signal} in mid-save stops no later one`, async () => {
      const install = createHome()
      const interrupt = createPreload(`const real = fs.renameSync
        fs.renameSync = (...args) => process.kill(process.pid, '${signal}') && real(...args)`)
      const cli = join(install.packageDirectory, 'lib/cli/index.js')
      await once(spawn(process.execPath, [cli, 'allow', 'a.lan'], { env: interrupt }), 'exit')
      assert.equal(listLocks(install).length, signal === 'SIGKILL' ? 2 : 0)
      assert.equal((await createTerminal(install)(['allow', 'b.lan'])).code, 0)
      assert.deepEqual(listLocks(install), [])
    })
  }

  test('after an upgrade, the status and doctor say that the older version still runs', async t => {
    const install = createHome()
    const dsh = await startDsh(t, { install })
    assert.match((await dsh.runSlashCommand('')).text, /^Protected/)
    assert.equal((await createTerminal(install)(['doctor'])).code, 0)
    const manifest = join(install.packageDirectory, 'package.json')
    writeFileSync(manifest, JSON.stringify({ ...JSON.parse(readFileSync(manifest)), version: '9.0.0' }))
    const { code, stdout } = await createTerminal(install)(['doctor'])
    for (const text of [stdout, (await dsh.runSlashCommand('')).text]) {
      assert.match(
        text,
        /^DSH still runs another version[^]*9\.0\.0 is installed, but DSH still runs 0\.\S+ Restart DSH/,
      )
    }
    assert.equal(code, 1)
    await dsh.updateRow(ROW, { disabled: true })
    assert.equal((await createTerminal(install)(['doctor'])).code, 0)
  })
})
