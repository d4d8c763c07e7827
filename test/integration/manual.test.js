import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { readFileSync, renameSync, symlinkSync, writeFileSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { test } from 'node:test'
import { getDshExecutable } from '../../scripts/tools.js'
import { runCommand } from '../testbed/command.js'
import { SELECT_HTTP_FAKEIP } from '../testbed/dsh.js'
import { createHome, createDshEnv, createGitSpec, createTempDirectory } from '../testbed/install.js'
import { SITE } from '../testbed/testbed.js'
import { assertPage, assertRefused, testbed, describeTestbed, startDsh } from '../testbed/suite.js'

const findCodeBlocks = (page, language) =>
  [
    ...readFileSync(new URL(`../../${page}`, import.meta.url), 'utf8').matchAll(
      new RegExp(`\`\`\`${language}\\n([^\`]+)\`\`\``, 'g'),
    ),
  ].map(([, block]) => block)
const findCommands = page =>
  findCodeBlocks(page, 'sh')
    .join('')
    .split('\n')
    .filter(line => line.startsWith('dsh '))

describeTestbed('the manual', () => {
  test("each patch works as written, behind sing-box's fake-IP ranges and for a site that is poisoned", async t => {
    const blocks = ['migrating', 'configuration', 'configuration.zh'].flatMap(page =>
      findCodeBlocks(`docs/${page}.md`, 'yaml'),
    )
    assert.equal(blocks.length, 5)
    const install = createHome()
    const template = readFileSync(install.patchFile, 'utf8')
    assert.match(template, /^\[\]$/m)
    testbed.proxy.range6 = 'fc00:0'
    testbed.publicZone.set('loop.inside.com', ['127.0.0.1'])
    for (const resolver of testbed.fallbacks) resolver.zone.set('a.pages.com', ['157.240.8.41'])
    for (const block of blocks) {
      writeFileSync(install.patchFile, template.replace(/^\[\]$/m, block))
      const dsh = await startDsh(t, { install })
      for (const scheme of ['https', 'http']) assertPage(await dsh.fetch(`${scheme}://a.pages.com/`))
      assert.equal(testbed.dials.at(-1), `${SITE}:80`)
      assertRefused(await dsh.fetch('https://loop.inside.com/'))
      assert.deepEqual(dsh.messages, [], block)
    }
  })

  test('its commands install, run, upgrade and remove the plugin', async t => {
    const [add, update, remove] = findCommands('README.md')
    assert.deepEqual(findCommands('README.zh.md'), [add, update, remove])
    assert.deepEqual(findCommands('docs/troubleshooting.zh.md'), findCommands('docs/troubleshooting.md'))
    const [install, bin] = [createHome({ spec: null }), createTempDirectory('bin')]
    const repository = join(createTempDirectory('clones'), '我的 plugins')
    renameSync(new URL(createGitSpec().slice('git+'.length)), repository)
    symlinkSync(getDshExecutable(), join(bin, 'dsh'))
    const env = createDshEnv(install.home)
    async function runLine(line) {
      const typed = line.replace('--profile web', '--profile sdk')
      const { code, stdout, stderr } = await runCommand('sh', ['-c', typed], {
        cwd: repository,
        env: { ...env, PATH: [bin, env.PATH, process.env.PATH].join(delimiter) },
      })
      assert.equal(code, 0, `${typed}\n${stdout}${stderr}`)
    }
    await runLine(add)
    for (const line of findCommands('docs/troubleshooting.md')) await runLine(line)

    writeFileSync(join(repository, 'CHANGELOG.md'), 'newer')
    execFileSync(
      'git',
      ['-c', 'user.name=testbed', '-c', 'user.email=testbed@testbed.invalid', 'commit', '--all', '--message', 'newer'],
      { cwd: repository },
    )
    await runLine(update)
    assert.equal(readFileSync(join(install.packageDirectory, 'CHANGELOG.md'), 'utf8'), 'newer')

    await runLine(remove)
    const selectProvider = fetchProvider =>
      startDsh(t, { install, patch: [{ ...SELECT_HTTP_FAKEIP, config: { fetchProvider } }] })
    assert.equal(
      (await (await selectProvider('http-fakeip')).fetch(`http://${SITE}/`)).code,
      'WEB_PROVIDER_CONFIGURED_MISSING',
    )
    assertPage(await (await selectProvider('http')).fetch(`http://${SITE}/`))
  })
})
