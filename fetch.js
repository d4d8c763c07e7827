import { createRequire } from 'node:module'
import { GuardedAgent } from './lib/transport/agent.js'
import { createGuardedDispatcher } from './lib/transport/dispatcher.js'
import { createGuardedFetch } from './lib/transport/fetch.js'
import { Transport } from './lib/transport/index.js'
import { createProxyFinder } from './lib/transport/proxy.js'
import { Guard } from './native.js'

/** @import { Options } from './fetch.js' */
/** @typedef {import('./native.js').Config | Guard} Config */

/**
 * @param {Config} [config]
 * @param {Options} [options]
 */
export function createDispatcher(config, options) {
  assertGlobalDispatcherIsShared()
  return createGuardedDispatcher(createTransport(config, options))
}

/**
 * @param {Config} [config]
 * @param {Options} [options]
 */
export function createFetch(config, options) {
  const transport = createTransport(config, options)
  const dispatcher = createGuardedDispatcher(transport)
  const close = () => dispatcher.close()
  return Object.assign(createGuardedFetch(dispatcher, transport), { close, [Symbol.asyncDispose]: close })
}

/**
 * @param {Config} [config]
 * @param {Options} [options]
 */
export function createAgent(config, options) {
  return new GuardedAgent(createTransport(config, options))
}

/**
 * @param {Config} [config]
 * @param {Options} [options]
 */
function createTransport(config, options) {
  if (process.versions.bun) {
    throw new Error(
      "dsh-fakeip-guard does not run on Bun, whose HTTP clients ignore the guard's sockets; use Node or Deno",
    )
  }
  const ownsGuard = !(config instanceof Guard)
  const guard = /** @type {import('./types/addon.js').Guard} */ (ownsGuard ? new Guard(config) : config)
  return new Transport(guard, createProxyFinder(process.env), { ...options, ownsGuard })
}

/** Before 7.27, undici's `setGlobalDispatcher` does not set the key that Node 26's own `fetch` reads. */
function assertGlobalDispatcherIsShared() {
  const version = findUndiciVersion()
  const isTooOld = version && version.localeCompare('7.27', 'en', { numeric: true }) < 0
  if (isTooOld && Number.parseInt(process.versions.undici ?? '0') >= 8) {
    const cause = `with undici ${version}, setGlobalDispatcher would leave this Node's own fetch unguarded`
    throw new Error(`${cause}: install undici 7.27 or later, or use createFetch`)
  }
}

/** @returns {string | undefined} */
function findUndiciVersion() {
  try {
    return createRequire(import.meta.url)('undici/package.json').version
  } catch {
    return undefined
  }
}
