// Our settings in a DSH profile's files. The page, the chat and the terminal all edit them through this class.
import { getAddon } from '../addon.js'
import { getMessage } from '../log.js'
import { readBounded, replaceFile, runWithLocks } from './files.js'

/** @import { Edit, FileError, Guard, Patch } from '../../types/addon.js' */
/** @typedef {{ path: string, patch: Patch }} PatchFile */

/**
 * @typedef {object} Layers a later file overrides an earlier one
 * @property {string[]} [bundles]
 * @property {string[]} editable
 * @property {string[]} [overlays] they are read once, because a launcher may delete them
 */

const CONFLICTING_PLUGINS = /fakeip-bridge|web-fetch-fakeip|dsh-real-ip|^real-ip$/

export class Profile {
  /** @type {Guard | undefined} Provides the fake addresses in use, for a warning. */
  guard
  #bundles
  #overlays
  #locks

  /**
   * @param {Layers} layers
   * @param {string} [dshLock] the lock that DSH's own writer takes
   */
  constructor({ bundles = [], editable, overlays = [] }, dshLock) {
    this.paths = editable
    this.#bundles = bundles.map(readPatchFile).filter(isParsed)
    this.#overlays = overlays.map(readPatchFile)
    // Other profiles may share the home's file.
    this.#locks = [...(dshLock ? [dshLock] : []), `${editable.at(-1)}.lock`]
  }

  /** If a file can't be parsed, `isValid` is false and the other properties ignore that file. */
  read() {
    const layers = [...this.paths.map(readPatchFile), ...this.#overlays]
    const files = [...this.#bundles, ...layers.filter(isParsed)]
    /** @type {<T>(get: (patch: Patch) => T | null) => T | undefined} */
    const findLast = get => files.map(({ patch }) => get(patch)).findLast(value => value !== null) ?? undefined
    return {
      isValid: layers.every(isParsed),
      errors: layers.flatMap(file => (isParsed(file) ? file.patch.listErrors() : file)),
      path: files.findLast(hasConfig)?.path,
      config: findLast(patch => patch.getConfig()),
      isDisabled: findLast(patch => patch.isDisabled()),
      provider: findLast(patch => patch.getSetting('web', 'fetchProvider')),
      language: findLast(patch => patch.getSetting('locale', 'preference')),
      names: files.flatMap(({ patch }) => patch.listNames()),
    }
  }

  /** Whether a `--patch` file sets our config, so that edits would have no effect. */
  get isOverlaid() {
    return this.#overlays.filter(isParsed).some(hasConfig)
  }

  readForm() {
    const { path, patch, inherited } = this.#readTarget()
    return { path, fields: patch.listFields(inherited) }
  }

  /** @param {Edit[]} edits */
  preview(edits) {
    const { path, patch, inherited } = this.#readTarget()
    try {
      return { ...patch.edit(inherited, edits, this.guard), path }
    } catch (cause) {
      throw new Error(`can't change ${path}: ${getMessage(cause)}; edit it by hand`, { cause })
    }
  }

  /**
   * Merges the edits into the file's current content. Nothing is written until every confirmation is `confirmed`.
   * @param {Edit[]} edits
   * @param {string[]} [confirmed] the English text of each
   */
  save(edits, confirmed = []) {
    return runWithLocks(this.#locks, () => {
      const { text, ...save } = this.preview(edits)
      const confirmations = save.confirmations.filter(({ en }) => !confirmed.includes(en))
      const isChanged = text !== null && confirmations.length === 0
      if (isChanged) replaceFile(save.path, text)
      return { ...save, confirmations, isChanged }
    })
  }

  /** Returns the file whose config applies, or else the profile's own. */
  #readTarget() {
    const files = [...this.paths.map(readPatchFile), ...this.#overlays].map(file => {
      if (isParsed(file)) return file
      throw new Error(file.text.en, { cause: file })
    })
    const file = /** @type {PatchFile} */ (files.findLast(hasConfig) ?? files[0])
    return { ...file, inherited: this.#bundles.findLast(hasConfig)?.patch.getConfig() }
  }
}

/**
 * @param {string} path
 * @returns {PatchFile | FileError}
 */
function readPatchFile(path) {
  try {
    const patch = getAddon().parsePatch(path, readBounded(path))
    return 'text' in patch ? patch : { path, patch }
  } catch (/** @type {any} */ error) {
    const text = { en: `can't read ${path}: ${error.message}`, zh: `无法读取 ${path}：${error.message}` }
    return Object.assign({ text, privateHosts: [] }, { code: error.code })
  }
}

/** @param {PatchFile | FileError} file */
const isParsed = file => 'patch' in file

/** @param {PatchFile} file */
const hasConfig = ({ patch }) => patch.getConfig() !== null

/** @param {string[]} names ids and package names of rows */
export const findConflictingPlugins = names => [...new Set(names.filter(name => CONFLICTING_PLUGINS.test(name)))]
