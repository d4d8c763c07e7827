// A user's own project, outside the checkout, with our packed tarball in it.
import assert from 'node:assert/strict'
import { cpSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { ROOT } from '../../scripts/shell.js'
import { getOlderUndicis } from '../../scripts/tools.js'
import { runCommand } from './command.js'
import { createTempDirectory } from './install.js'

export const getUndiciDirectory = major => getOlderUndicis()[major] ?? join(ROOT, 'node_modules/undici')

/** For `linked`: the HTTP clients that take an agent. */
export const AGENT_CLIENTS = Object.fromEntries(
  ['axios', 'got', 'node-fetch', 'ws'].map(name => [name, join(ROOT, 'node_modules', name)]),
)

let tarball

/** `undici` is a major version, or null for none. */
export async function createProject({ undici = 8, linked = {} } = {}) {
  if (!tarball) {
    const packed = createTempDirectory('pack')
    await runCommand('npm', ['pack', '--offline', '--pack-destination', packed], { cwd: ROOT })
    tarball = join(packed, readdirSync(packed)[0])
  }
  const directory = createTempDirectory('project')
  const installed = join(directory, 'node_modules/dsh-fakeip-guard')
  mkdirSync(installed, { recursive: true })
  await runCommand('tar', ['-xzf', tarball, '-C', installed, '--strip-components=1'])
  if (undici) cpSync(getUndiciDirectory(undici), join(directory, 'node_modules/undici'), { recursive: true })
  for (const [name, path] of Object.entries(linked)) symlinkSync(path, join(directory, 'node_modules', name))
  writeFileSync(join(directory, 'package.json'), '{ "type": "module" }')

  async function runScript(source, { env, runtime = [process.execPath] } = {}) {
    writeFileSync(join(directory, 'script.js'), source)
    const [program, ...args] = [...runtime, 'script.js']
    const { code, stdout, stderr } = await runCommand(program, args, {
      cwd: directory,
      env: { ...process.env, ...env },
    })
    assert.deepEqual([code, stderr], [0, ''])
    return stdout
  }

  /**
   * Runs `use` with the adapters and `getOutcome`, which resolves to a response's text or its error.
   */
  async function run(use, options) {
    const source = `import * as adapters from 'dsh-fakeip-guard/fetch'
      const describeError = error => error.cause?.message ?? error.code ?? error.message
      const getOutcome = promise => promise.then(response => response.text()).catch(describeError)
      console.log(JSON.stringify(await (${use})({ ...adapters, getOutcome })))`
    return JSON.parse(await runScript(source, options))
  }
  return { directory, run, runScript }
}
