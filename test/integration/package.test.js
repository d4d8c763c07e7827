import assert from 'node:assert/strict'
import { readdirSync, readFileSync } from 'node:fs'
import { join, relative } from 'node:path'
import { test } from 'node:test'
import { ROOT } from '../../scripts/shell.js'
import { runCommand } from '../testbed/command.js'
import { createHome, createDshEnv, createGitSpec, createTempDirectory } from '../testbed/install.js'
import { assertPage, assertRefused, testbed, describeTestbed, startDsh } from '../testbed/suite.js'

const SHIPPED =
  /^(index\.js|client\.js|(native|fetch)\.(js|d\.ts)|package\.json|cordis\.patch\.yml|icon\.svg|LICENSE|[A-Z_]+(\.zh)?\.md|lib\/[\w/-]+\.js|lib\/vendor\.d\.ts|locale\/\w+\.json|prebuilds\/.+\.node|docs\/.+\.(md|png))$/
const listFiles = directory =>
  readdirSync(directory, { recursive: true, withFileTypes: true })
    .filter(entry => entry.isFile())
    .map(entry => relative(directory, join(entry.parentPath, entry.name)))
    .sort()

describeTestbed('the package', () => {
  test('from npm pack and from a git URL holds the same files, only what runs, and does the main job', async t => {
    const directory = createTempDirectory('pack')
    await runCommand('npm', ['pack', '--offline', '--pack-destination', directory], { cwd: ROOT })
    const installs = [
      createHome({ spec: join(directory, readdirSync(directory)[0]) }),
      createHome({ spec: createGitSpec({ whole: true }) }),
    ]
    const files = listFiles(installs[0].packageDirectory)
    assert.deepEqual(listFiles(installs[1].packageDirectory), files)
    assert.deepEqual(
      files.filter(file => !SHIPPED.test(file)),
      [],
    )
    assert.ok(files.includes('THIRD_PARTY_NOTICES.md'))
    assert.equal(JSON.parse(readFileSync(join(ROOT, 'package.json'))).dependencies, undefined)
    assert.doesNotMatch(readFileSync(join(ROOT, 'lib/vendor.js'), 'utf8'), /undici\.globalDispatcher/)

    testbed.publicZone.set('loop.inside.com', ['127.0.0.1'])
    for (const install of installs) {
      const dsh = await startDsh(t, { install })
      assertPage(await dsh.fetch('https://a.pages.com/'))
      assertRefused(await dsh.fetch('https://loop.inside.com/'))
      const options = { cwd: install.profileDirectory, env: { ...createDshEnv(install.home), PATH: process.env.PATH } }
      const script =
        'import { recover } from "dsh-fakeip-guard/native"; console.log((await recover("a.pages.com"))[0].address)'
      assert.equal(
        (await runCommand(process.execPath, ['--input-type=module', '-e', script], options)).stdout,
        '93.184.216.34\n',
      )
      assert.equal((await runCommand('node_modules/.bin/dsh-fakeip-guard', ['doctor'], options)).code, 0)
    }
  })

  test('works from a linked directory, as after a build from source', async t => {
    assertPage(await (await startDsh(t, { spec: ROOT })).fetch('https://a.pages.com/'))
  })
})
