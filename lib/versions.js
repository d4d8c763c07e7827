// The versions in a bug report. DSH keeps running the code that it loaded, so it leaves a marker file for `doctor`.
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { uptime } from 'node:os'
import { basename, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { isRunning, removeFile } from './settings/files.js'
import { readManifest } from './settings/locate.js'

/** @import { Location } from './settings/locate.js' */

/** @returns {string | undefined} */
const readInstalledVersion = () => readManifest(fileURLToPath(new URL('..', import.meta.url)))?.version

export const VERSION = readInstalledVersion() ?? ''

/** @type {(location: Location, kind: string) => string} */
const getCachePath = ({ dir, home }, kind) => join(home, 'cache', 'dsh-fakeip-guard', kind, basename(dir))

/** @param {string | undefined} dsh */
export function listVersions(dsh) {
  const platform = `${process.platform}-${process.arch}`
  return { plugin: VERSION, dsh: dsh ?? null, node: process.versions.node, platform }
}

/**
 * @param {Location} location
 * @param {string} dshVersion
 * @returns {() => void} removes the marker
 */
export function markRunning(location, dshVersion) {
  const marker = join(getCachePath(location, 'running'), `${process.pid}@${VERSION}`)
  ignoreErrors(() => {
    for (const kind of ['running', 'dsh']) mkdirSync(getCachePath(location, kind), { recursive: true })
    for (const { path, isLive } of listMarkers(location)) if (!isLive) removeFile(path)
    writeFileSync(marker, '')
    writeFileSync(join(getCachePath(location, 'dsh'), 'version'), dshVersion)
  })
  return () => ignoreErrors(() => removeFile(marker))
}

/**
 * Returns the version of the DSH that last ran the plugin in this profile.
 * @param {Location} location
 */
export function readLastDshVersion(location) {
  return ignoreErrors(() => readFileSync(join(getCachePath(location, 'dsh'), 'version'), 'utf8')) || undefined
}

/**
 * For a command: a DSH that runs another version of the plugin.
 * @param {Location} location
 */
export function findRunningMismatch(location) {
  const other = listMarkers(location).find(({ version, isLive }) => isLive && version !== VERSION)
  return other && { running: other.version, installed: VERSION }
}

/** For DSH: another version has replaced this one's files. */
export function findInstalledMismatch() {
  const installed = readInstalledVersion() ?? VERSION
  return installed === VERSION ? undefined : { running: VERSION, installed }
}

/** @param {Location} location */
function listMarkers(location) {
  const directory = getCachePath(location, 'running')
  const bootTime = Date.now() - uptime() * 1000
  return (existsSync(directory) ? readdirSync(directory) : []).map(name => {
    const path = join(directory, name)
    const [pid, version = ''] = name.split('@')
    const writeTime = statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0
    return { path, version, isLive: writeTime > bootTime && isRunning(Number(pid)) }
  })
}

/**
 * A read-only home must not stop the plugin.
 * @template T
 * @param {() => T} work
 */
function ignoreErrors(work) {
  try {
    return work()
  } catch {
    return undefined
  }
}
