import { copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync } from 'node:fs'
import { homedir } from 'node:os'
import { basename, join } from 'node:path'
import { fileURLToPath } from 'node:url'

/** @import { Addon } from '../types/addon.js' */

export const PREBUILDS = fileURLToPath(new URL('../prebuilds', import.meta.url))

/** @type {Addon | undefined} */
let addon

/** Loads the addon on the first call. native.js must be imported before a `Guard` is used. */
export const getAddon = () => (addon ??= loadAddon())

/** Returns this machine's part of an addon's file name. */
export function getCurrentTarget() {
  const target = `${process.platform}-${process.arch}`
  if (process.platform !== 'linux') return target
  // `process.report` also has the libc, but takes longer than loading the whole plugin.
  const hasGlibc = /\/libc(\.so\.6|-2\.\d+\.so)/.test(readFileSync('/proc/self/maps', 'latin1'))
  return `${target}-${hasGlibc ? 'gnu' : 'musl'}`
}

/**
 * Files are named `<target>.<source hash>.node`. The system loads a path only once, so without the hash an upgrade in a
 * running DSH would get the old addon.
 * @returns {Addon}
 */
function loadAddon() {
  const target = getCurrentTarget()
  const file = (existsSync(PREBUILDS) ? readdirSync(PREBUILDS) : []).find(name => name.startsWith(`${target}.`))
  const build = 'run "npm run addon" in a clone of dsh-fakeip-guard (it needs Rust) and install that directory'
  if (!file) throw new Error(`there is no addon for ${target}: reinstall the plugin, or ${build}`)
  try {
    const path = join(PREBUILDS, file)
    const module = { exports: {} }
    process.dlopen(module, process.platform === 'win32' ? createPrivateCopy(path) : path)
    return /** @type {Addon} */ (module.exports)
  } catch (cause) {
    throw new Error(`the addon ${file} can't load (${String(cause).trim()}): reinstall the plugin, or ${build}`, {
      cause,
    })
  }
}

/**
 * Windows locks a loaded file, which would make pnpm's upgrade or removal of the package fail.
 * @param {string} path
 */
export function createPrivateCopy(path) {
  const directory = join(process.env.DSH_HOME || join(homedir(), '.dsh'), 'cache', 'dsh-fakeip-guard')
  const copy = join(directory, basename(path))
  if (existsSync(copy) && readFileSync(copy).equals(readFileSync(path))) return copy
  mkdirSync(directory, { recursive: true })
  for (const old of readdirSync(directory).filter(name => name.endsWith('.node') && name !== basename(path))) {
    try {
      rmSync(join(directory, old))
    } catch {
      // A running DSH still holds it; a later upgrade prunes it.
    }
  }
  const temporary = `${copy}.${crypto.randomUUID()}`
  copyFileSync(path, temporary)
  try {
    renameSync(temporary, copy)
  } catch (error) {
    rmSync(temporary)
    // A DSH that started at the same moment may have made and locked the copy.
    if (!existsSync(copy)) throw error
  }
  return copy
}
