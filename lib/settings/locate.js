// Finds a DSH profile and its patch files.
import { existsSync, readFileSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'

/** @typedef {{ dir: string, home: string }} Location */

/**
 * Returns the profile that this package is installed in, or that the command runs in.
 * @returns {Location | undefined}
 */
export function findProfile() {
  for (const start of [fileURLToPath(import.meta.url), process.argv[1] ?? '.', '.']) {
    for (let dir = resolve(start); dir !== dirname(dir); dir = dirname(dir)) {
      const isProfile = basename(dirname(dir)) === 'profiles' && existsSync(join(dir, 'package.json'))
      if (isProfile) return { dir, home: dirname(dirname(dir)) }
    }
  }
}

/**
 * In DSH's order: a row in the home's file replaces the profile's.
 * @param {Location} location
 */
export const listUserPatches = ({ dir, home }) => [dir, home].map(directory => join(directory, 'cordis.patch.yml'))

/**
 * The patches of the profile's installed bundles, which may configure our row too. The user's files override them.
 * @param {Location} location
 * @returns {string[]}
 */
export function listBundlePatches({ dir }) {
  /** @type {string[]} */
  const bundles = readManifest(dir)?.dsh?.profile?.bundles ?? []
  return bundles.flatMap(name => {
    const directory = join(dir, 'node_modules', name)
    return [readManifest(directory)?.dsh?.bundle?.patch ?? []].flat().map(patch => join(directory, patch))
  })
}

/**
 * Returns nothing for a directory without a valid package.json, such as that of a bundle that DSH itself contains.
 * @param {string} directory
 */
export function readManifest(directory) {
  try {
    return JSON.parse(readFileSync(join(directory, 'package.json'), 'utf8'))
  } catch {
    return undefined
  }
}

/**
 * Returns the command line that runs our commands in a terminal.
 * @param {Location} [location]
 */
export function getTerminalCommand(location) {
  return location ? `dsh plugin --profile ${basename(location.dir)} exec dsh-fakeip-guard` : 'dsh-fakeip-guard'
}
