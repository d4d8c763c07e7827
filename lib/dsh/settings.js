// Keeps a guard's settings equal to the profile's files. DSH's own copy of the config may be out of date.
import { join } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { log } from '../log.js'
import { selectMessages } from '../messages.js'
import { listComputedValues, replaceComputedValues } from '../settings/computed.js'
import { findProfile, listBundlePatches, listUserPatches } from '../settings/locate.js'
import { Profile } from '../settings/profile.js'
import { FileWatcher } from '../settings/watcher.js'
import { listEnabledRows } from './packages.js'

/** @import { Edit, FileError, Guard } from '../../types/addon.js' */
/** @import { Context } from '../../types/dsh.js' */

const ROW_ID = 'dsh-fakeip-guard'

export class LiveSettings {
  /** @type {Profile | undefined} */
  profile
  #ctx
  #guard
  #onChange
  /** @type {FileWatcher | undefined} */
  #watcher
  /** @type {Map<string, unknown>} */
  #computedValues = new Map()
  /** @type {{ config: unknown, errors: FileError[] } | undefined} */
  #applied
  #modeChanging = new AbortController()
  mode = 'auto'

  /**
   * @param {Context} ctx
   * @param {Guard} guard
   * @param {() => void} onChange
   */
  constructor(ctx, guard, onChange) {
    this.#ctx = ctx
    this.#guard = guard
    this.#onChange = onChange
    this.location = ctx.get('profileContext') ?? findProfile()
  }

  /** @param {any} dshConfig */
  start(dshConfig) {
    if (this.location) {
      const bundles = listBundlePatches(this.location)
      const layers = { bundles, editable: listUserPatches(this.location), overlays: listOverlays(this.#ctx) }
      this.profile = new Profile(layers, join(this.location.dir, 'package.json.lock'))
      this.profile.guard = this.#guard
      // Until the files are valid, only the keys that can't open a host apply.
      const { privateHosts, resolvers, fallbackResolvers } = Object(dshConfig)
      this.#applied = { config: { privateHosts, resolvers, fallbackResolvers }, errors: [] }
      this.#guard.adopt(this.#applied.config, [])
      this.#watcher = new FileWatcher(this.profile.paths, () => this.#applyFiles())
    }
    this.updateFromDsh(dshConfig)
  }

  /**
   * With a profile, only the values of `!!js` expressions are taken from DSH.
   * @param {unknown} dshConfig
   */
  updateFromDsh(dshConfig) {
    if (!this.#watcher) return this.#apply(dshConfig, [])
    const source = listEnabledRows(this.#ctx).find(({ id }) => id === ROW_ID)?.config
    this.#computedValues = new Map(listComputedValues(source, dshConfig))
    this.#watcher.invalidate()
  }

  /** @param {AbortSignal} [signal] */
  async waitUntilCurrent(signal) {
    await this.#watcher?.waitUntilSettled(signal)
  }

  /** Aborts at the next change of `mode`, and when the plugin stops. */
  get modeChanged() {
    return this.#modeChanging.signal
  }

  getMessages() {
    return selectMessages(this.profile?.read().language)
  }

  /** @returns {'overlay' | 'dsh' | null} */
  getReadOnlyReason() {
    if (this.profile?.isOverlaid) return 'overlay'
    return !this.profile || this.#ctx.get('settings')?.writable === false ? 'dsh' : null
  }

  requireProfile() {
    if (!this.profile) throw new Error("the plugin is in no DSH profile, so its settings can't be edited")
    return this.profile
  }

  /** @param {Edit[]} edits */
  preview(edits) {
    return this.requireProfile().preview(edits)
  }

  /**
   * @param {Edit[]} edits
   * @param {string[]} [confirmed]
   */
  async save(edits, confirmed) {
    const [profile, reason] = [this.requireProfile(), this.getReadOnlyReason()]
    if (reason) throw new Error(this.getMessages()[reason === 'overlay' ? 'overlay' : 'readOnly'])
    // An edit of a half-written file would lose the rest of it.
    await this.waitUntilCurrent()
    const result = await profile.save(edits, confirmed)
    if (result.isChanged) this.#watcher?.apply()
    return result
  }

  close() {
    this.#watcher?.close()
    this.#watcher = undefined
    this.#modeChanging.abort()
  }

  #applyFiles() {
    const { isValid, config, errors } = this.requireProfile().read()
    if (!isValid) return this.#apply(this.#applied?.config, errors)
    /** @type {Parameters<typeof replaceComputedValues>[1]} An expression that DSH has yet to evaluate is an error. */
    const getValue = (source, unevaluated) =>
      this.#computedValues.has(source) ? this.#computedValues.get(source) : unevaluated
    this.#apply(replaceComputedValues(config, getValue), errors)
  }

  /**
   * @param {unknown} config
   * @param {FileError[]} errors
   */
  #apply(config, errors) {
    if (isDeepStrictEqual({ config, errors }, this.#applied)) return
    this.#applied = { config, errors }
    for (const { key, text } of this.#guard.adopt(config, errors)) log(`error in the setting ${key}: ${text.en}`)
    for (const { text } of errors) log(text.en)
    const { mode } = this.#guard.settings()
    if (mode !== this.mode) {
      this.mode = mode
      this.#modeChanging.abort()
      this.#modeChanging = new AbortController()
    }
    this.#onChange()
  }
}

/**
 * Returns the paths of the `--patch` files. DSH lists them itself since 0.2.3.
 * @param {Context} ctx
 */
function listOverlays(ctx) {
  const args = process.argv.flatMap(arg =>
    arg.startsWith('--patch=') ? ['--patch', arg.slice('--patch='.length)] : arg,
  )
  return ctx.get('profileContext')?.overlayPaths ?? args.filter((_, index) => args[index - 1] === '--patch')
}
