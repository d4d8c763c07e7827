// What the build scripts and checks share: the targets, the source hash and the files' names.
import { createHash } from 'node:crypto'
import { copyFileSync, mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { PREBUILDS } from '../lib/addon.js'
import { ROOT } from './shell.js'

export const TRIPLES = {
  'linux-x64-gnu': 'x86_64-unknown-linux-gnu',
  'linux-arm64-gnu': 'aarch64-unknown-linux-gnu',
  'linux-x64-musl': 'x86_64-unknown-linux-musl',
  'linux-arm64-musl': 'aarch64-unknown-linux-musl',
  'darwin-arm64': 'aarch64-apple-darwin',
  'darwin-x64': 'x86_64-apple-darwin',
  'win32-x64': 'x86_64-pc-windows-gnullvm',
  'win32-arm64': 'aarch64-pc-windows-gnullvm',
}

/** Covers all that goes into an addon. Files named `tests.rs` don't. */
export function computeSourceHash() {
  const sources = readdirSync(join(ROOT, 'src'), { recursive: true, encoding: 'utf8' })
    .map(file => `src/${file.replaceAll('\\', '/')}`)
    .filter(file => file.endsWith('.rs') && !file.endsWith('/tests.rs'))
  const hash = createHash('sha256')
  for (const file of ['Cargo.lock', 'Cargo.toml', 'build.rs', ...sources.sort()])
    hash.update(`${file}\0`).update(readFileSync(join(ROOT, file)))
  return hash.digest('hex').slice(0, 16)
}

/**
 * Replaces the target's addon with a built library.
 * @param {string} library
 * @param {string} target
 * @param {string} hash
 */
export function installAddon(library, target, hash) {
  mkdirSync(PREBUILDS, { recursive: true })
  for (const old of readdirSync(PREBUILDS).filter(name => name.startsWith(`${target}.`))) rmSync(join(PREBUILDS, old))
  copyFileSync(library, join(PREBUILDS, `${target}.${hash}.node`))
  console.log(`built prebuilds/${target}.${hash}.node`)
}

/** @param {string} target */
export function getLibraryName(target) {
  if (target.startsWith('win32')) return 'dsh_fakeip_guard.dll'
  return `libdsh_fakeip_guard.${target.startsWith('darwin') ? 'dylib' : 'so'}`
}
