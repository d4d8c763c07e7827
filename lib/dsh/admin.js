// What the user can ask of a running DSH: the Plugins page's routes and the /fakeip command.
import { dirname } from 'node:path'
import { allowHost, checkUrl, listHosts, revokeHost, runDoctor, setMode } from '../cli/commands.js'
import { getMessage, log } from '../log.js'
import { formatMessage, selectMessages } from '../messages.js'
import { readManifest } from '../settings/locate.js'
import { findConflictingPlugins } from '../settings/profile.js'
import { findSocksVariable } from '../transport/proxy.js'
import { findInstalledMismatch, listVersions, markRunning } from '../versions.js'
import { handleJsonRequest } from './json-route.js'
import { HTTP, listEnabledRows } from './packages.js'

/** @import { Setup } from '../../types/addon.js' */
/** @import { Context } from '../../types/dsh.js' */
/** @import { Outcome } from '../cli/commands.js' */
/** @import { Fetcher } from './fetcher.js' */
/** @import { Mount } from './mount.js' */

export class Admin {
  #ctx
  #mount
  #fetcher
  #dshVersion

  /**
   * @param {Context} ctx
   * @param {Mount} mount
   * @param {Fetcher} [fetcher] absent if the addon did not load
   */
  constructor(ctx, mount, fetcher) {
    this.#ctx = ctx
    this.#mount = mount
    this.#fetcher = fetcher
    const anchor = ctx.get('profileContext')?.installAnchor
    this.#dshVersion = anchor && readManifest(dirname(anchor))?.version
    const location = fetcher?.settings.location
    if (location) ctx.effect(() => markRunning(location, this.#dshVersion ?? ''))
    for (const name of this.#findConflictingPlugins()) {
      log(`the profile still names ${name}; remove that plugin, and its row in cordis.patch.yml`)
    }
  }

  /** @param {string} basePath */
  listRoutes(basePath) {
    /** @type {Record<string, (body: any) => unknown>} */
    const handlers = {
      status: () => this.#getStatus(),
      recent: () => this.#fetcher?.guard.recent() ?? [],
      check: async ({ url }) => checkUrl((await this.#getFetcher()).guard, url),
      'check-again': async () => (await this.#getFetcher()).guard.clearOutage(),
      'select-http': () => this.#ctx.get('settings')?.update('web', { fetchProvider: HTTP }),
      settings: async () => {
        const { settings } = await this.#getFetcher()
        return { ...settings.requireProfile().readForm(), readOnly: settings.getReadOnlyReason() }
      },
      preview: async ({ edits = [] }) => {
        // The file's text holds other plugins' settings.
        const { text, ...preview } = (await this.#getFetcher()).settings.preview(edits)
        return { ...preview, isPending: text !== null }
      },
      save: async ({ edits = [], confirmed }) => (await this.#getFetcher()).settings.save(edits, confirmed),
    }
    return Object.entries(handlers).map(([name, handle]) => ({
      path: `${basePath}/${name}`,
      methods: ['POST'],
      // DSH would otherwise buffer hundreds of megabytes before we could refuse them.
      requestBody: /** @type {const} */ ('streaming'),
      fetch: (/** @type {Request} */ request) => handleJsonRequest(request, async body => (await handle(body)) ?? {}),
    }))
  }

  /** @param {string} line the text after /fakeip */
  async handleCommand(line) {
    const { code, text } = await this.#runCommand(line).catch(error => ({ code: 2, text: getMessage(error) }))
    return { kind: code === 2 ? 'error' : 'success', text }
  }

  /**
   * @param {string} line
   * @returns {Promise<Outcome>}
   */
  async #runCommand(line) {
    const messages = this.#fetcher?.settings.getMessages() ?? selectMessages()
    const setup = this.#getSetup()
    const { initError } = this.#mount
    if (initError) return { code: 2, text: formatMessage(messages.initError, { cause: initError.message }) }
    const { guard, settings } = await this.#getFetcher()
    const [, verb, rest = ''] = /^\s*(\S*)([^]*)$/.exec(line) ?? []
    const operand = rest.replace(/\s--yes\b/g, '').trim()
    const report = { guard, setup, command: '/fakeip', versions: listVersions(this.#dshVersion) }

    if (verb === 'mode') return setMode(messages, settings, operand)
    if (!operand && (!verb || verb === 'status' || verb === 'doctor')) return runDoctor(messages, report)
    if (!operand && verb === 'list') return listHosts(messages, settings)
    if (operand && verb === 'check') return runDoctor(messages, report, operand)
    if (operand && verb === 'allow') return allowHost(messages, settings, operand, operand !== rest.trim())
    if (operand && verb === 'revoke') return revokeHost(messages, settings, operand)
    return { code: 2, text: messages.slashUsage }
  }

  #findConflictingPlugins() {
    const loaded = listEnabledRows(this.#ctx).map(({ name }) => name)
    return findConflictingPlugins([...loaded, ...(this.#fetcher?.settings.profile?.read().names ?? [])])
  }

  /**
   * This looks the provider up, which may set the mount's `initError`.
   * @returns {Setup}
   */
  #getSetup() {
    return {
      provider: this.#mount.getProviderSetup(),
      conflictingPlugins: this.#findConflictingPlugins(),
      socksVariable: findSocksVariable(process.env),
      versionMismatch: findInstalledMismatch(),
    }
  }

  async #getStatus() {
    const setup = this.#getSetup()
    const { initError } = this.#mount
    return initError ? { initError } : (await this.#getFetcher()).guard.status(setup)
  }

  /** Resolves once the guard has the files' current settings. */
  async #getFetcher() {
    if (!this.#fetcher) throw new Error(this.#mount.initError?.message)
    await this.#fetcher.settings.waitUntilCurrent()
    return this.#fetcher
  }
}
