// The real DSH, running in the testbed under a test's control.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readdirSync, readFileSync, renameSync, utimesSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:net'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { fileURLToPath } from 'node:url'
import { getDshExecutable } from '../../scripts/tools.js'
import { createHome, createDshEnv, createGuardlessPatch, createTempDirectory } from './install.js'
import { waitUntil } from './wait.js'
import { listen } from './wire.js'

export const ROW = 'dsh-fakeip-guard'
export const SELECT_HTTP_FAKEIP = {
  id: 'web',
  config: { searchProvider: 'deepseek-official', fetchProvider: 'http-fakeip' },
}

/**
 * Replaces the profile's patch file. It is backdated, so that the plugin does not wait for it to settle. DSH's watcher
 * ignores a file that has been read since, unless its modification time differs from the last one.
 */
export function writePatchFile({ patchFile }, text) {
  writeFileSync(`${patchFile}.new`, text)
  const minuteAgo = new Date(Date.now() - 60_000)
  utimesSync(`${patchFile}.new`, minuteAgo, minuteAgo)
  renameSync(`${patchFile}.new`, patchFile)
}

export const writeSettings = (install, config) => writePatchFile(install, JSON.stringify([{ id: ROW, config }]))

export class Dsh {
  stdout = ''
  stderr = ''
  #calls = new Map()
  #nextId = 0
  #socket

  /**
   * `config` goes in the profile's own patch, as a user's would; `patch` is a command-line overlay. `spawnForeign`
   * starts another system's build, which reaches the test over TCP.
   */
  static async start({
    install,
    config,
    guardless,
    patch = [],
    env,
    args = [],
    launcher = [],
    spawnForeign,
    ...options
  } = {}) {
    const dsh = new Dsh()
    dsh.install = install ??= createHome(options)
    if (config !== undefined) writeSettings(install, config)
    const cwd = createTempDirectory('run')
    const driver = {
      insert: [{ id: 'testbed-driver', name: fileURLToPath(new URL('driver/index.js', import.meta.url)) }],
    }
    const overlay = join(cwd, 'patch.yml')
    writeFileSync(overlay, JSON.stringify([...(guardless ? createGuardlessPatch(install) : []), ...patch, driver]))

    const server = createServer()
    const address = spawnForeign ? await listen(server) : server.listen(join(cwd, 'driver.sock')).address()
    const dshArgs = ['--profile', install.profile, '--patch', overlay, ...args]
    const variables = { TESTBED_DRIVER_SOCKET: address, ...env }
    const [program, ...leading] = [...launcher, getDshExecutable()]
    dsh.process =
      spawnForeign?.(dshArgs, variables) ??
      spawn(program, [...leading, ...dshArgs], { cwd, env: { ...createDshEnv(install.home), ...variables } })
    await dsh.#attach(server)
    return dsh
  }

  async #attach(server) {
    for (const stream of ['stdout', 'stderr']) this.process[stream]?.on('data', chunk => (this[stream] += chunk))
    this.exited = once(this.process, 'close')
    const [socket] = await this.#raceWithExit(once(server, 'connection')).finally(() => server.close())
    this.#socket = socket
    const lines = createInterface({ input: socket }).on('error', () => {})
    lines.on('line', line => {
      const { id, ...outcome } = JSON.parse(line)
      this.#calls.get(id)(outcome)
      this.#calls.delete(id)
    })
    await this.run(({ ctx }) => ctx.loader.await())
  }

  /** Runs `fn(scope, ...args)` inside DSH. See driver/index.js for the scope. */
  async run(fn, ...args) {
    const id = this.#nextId++
    this.#socket.write(`${JSON.stringify({ id, source: String(fn), args })}\n`)
    const { value, error } = await this.#raceWithExit(new Promise(resolve => this.#calls.set(id, resolve)))
    if (error) throw new Error(`inside DSH: ${error}`)
    return value
  }

  fetch(url, options = {}) {
    return this.run(({ fetch }, ...args) => fetch(...args), url, options)
  }

  updateRow(id, options) {
    return this.run(
      async ({ ctx, row }, rowId, given) => {
        await row(rowId).update(given)
        await ctx.loader.await()
        await new Promise(setImmediate)
      },
      id,
      options,
    )
  }

  /** Runs `/fakeip` with the rest of the line, in a session that keeps no log. */
  runSlashCommand(line) {
    return this.run(async ({ ctx }, rest) => {
      const { signal } = new AbortController()
      const { result } = await ctx.get('commands').execute({ session: { append() {} } }, `/fakeip ${rest}`, [], signal)
      return result
    }, line)
  }

  /** Writes the config, after another one, so that the DNS cache and all connections are new. */
  async configure(config = {}) {
    for (const next of [{ maxRedirects: 19 }, config]) {
      writeSettings(this.install, next)
      await this.runSlashCommand('list')
    }
  }

  /** Restarts the plugin, so that it has no cached network state. In trust-proxy it starts without a warm-up. */
  async reset(config = {}) {
    await this.updateRow(ROW, { disabled: true })
    writeSettings(this.install, { mode: 'trust-proxy' })
    await this.updateRow(ROW, { disabled: null })
    await waitUntil(() => this.configure(config))
  }

  fetchAll(urls) {
    return this.run(({ fetch }, all) => Promise.all(all.map(url => fetch(url))), urls)
  }

  /** What the plugin printed. */
  get messages() {
    return this.stderr.split('\n').filter(line => line.startsWith(`${ROW}: `))
  }

  getUsage() {
    const proc = `/proc/${this.process.pid}`
    const threads = readdirSync(`${proc}/task`).flatMap(task => {
      try {
        return readFileSync(`${proc}/task/${task}/comm`, 'utf8').trim()
      } catch {
        return []
      }
    })
    return {
      rssMiB: Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`${proc}/status`, 'utf8'))[1]) / 1024,
      descriptors: readdirSync(`${proc}/fd`).length,
      guardThreads: threads.filter(name => name === 'fakeip-guard').length,
    }
  }

  /** Fails if a promise went unhandled, or if the plugin wrote to the host's stdout. */
  async stop() {
    const rejections = await this.run(scope => scope.rejections).finally(() => this.process.kill('SIGKILL'))
    await this.exited
    if (rejections.length > 0) throw new Error(`unhandled rejections in DSH:\n${rejections.join('\n')}`)
    if (this.install.profile === 'sdk' && this.stdout) throw new Error(`DSH's stdout was written to: ${this.stdout}`)
  }

  #raceWithExit(promise) {
    return Promise.race([
      promise,
      this.exited.then(how => {
        throw new Error(`DSH exited (${how}):\n${this.stderr}`)
      }),
    ])
  }
}
