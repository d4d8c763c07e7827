// The JavaScript half of `wrapProvider`: hooks the methods of a DSH fetch provider.
import { logDecision } from '../log.js'
import { addFamily, requireRoute, waitForVerdict } from '../transport/decide.js'
import { BLOCKED } from '../transport/errors.js'
import { hookMethod } from './hook.js'

/** @import { Harness, Wrapped } from '../../native.js' */
/** @import { Guard, Route } from '../../types/addon.js' */
/** @import { Hook, Method } from './hook.js' */

/**
 * @typedef {object} Sender sends the provider's requests, in place of its own HTTP client
 * @property {<T>(run: () => Promise<T>, signal?: AbortSignal) => Promise<T>} runFetch
 * @property {(url: URL, init: SendInit) => Promise<object>} requestOnce
 */
/** @typedef {{ userAgent: string, signal: AbortSignal, checkRoute(route: Route): Promise<void> }} SendInit */

/** Marks the lookup that we pass to the provider's own check, so that our hook forwards that call. */
const OWN_LOOKUP = Symbol.for('dsh-fakeip-guard.lookup')

/**
 * @param {any} provider
 * @param {Guard} guard a handle that `restore` closes
 * @param {Harness & { sender?: Sender }} [harness]
 * @returns {Wrapped & { reinstall(): void }}
 */
export function guardProvider(provider, guard, harness) {
  const guarded = new GuardedProvider(provider, guard, harness ?? {})
  return {
    host: guarded.hasOwnCheck ? 'guarded' : 'guardless',
    pinned: true,
    restore: () => guarded.restore(),
    reinstall: () => guarded.reinstall(),
  }
}

class GuardedProvider {
  #provider
  #guard
  #WebError
  #ownLimits
  /** @type {Hook[]} */
  #hooks = []
  /** @type {WeakMap<AbortSignal, () => void>} By the signal of a trial call. */
  #trials = new WeakMap()

  /**
   * @param {any} provider
   * @param {Guard} guard
   * @param {Harness & { sender?: Sender }} harness
   */
  constructor(provider, guard, { WebError, sender }) {
    const has = (/** @type {string} */ name) => typeof provider?.[name] === 'function'
    this.#provider = provider
    this.#guard = guard
    this.#WebError = WebError
    this.#ownLimits = provider?.limits
    this.hasOwnCheck = has('resolveAddresses')
    try {
      const missing = (sender ? ['fetch', 'requestOnce'] : ['resolveAddresses']).find(name => !has(name))
      if (missing) throw new Error(`the provider has no ${missing} method to guard`)
      if (this.hasOwnCheck) this.#hook('resolveAddresses', next => this.#wrapResolve(next))
      if (sender) this.#hookRequests(sender)
      this.#applyLimits()
    } catch (error) {
      this.restore()
      throw error
    }
  }

  reinstall() {
    for (const { reinstall } of this.#hooks) reinstall()
  }

  restore() {
    for (const { remove } of this.#hooks.splice(0)) remove()
    if (this.#ownLimits) Reflect.set(this.#provider, 'limits', this.#ownLimits)
    this.#ownLimits = undefined
    this.#guard.close()
  }

  /**
   * @param {string} name
   * @param {Parameters<typeof hookMethod>[2]} wrap
   */
  #hook(name, wrap) {
    this.#hooks.push(hookMethod(this.#provider, name, wrap))
  }

  /** @param {Sender} sender */
  #hookRequests(sender) {
    this.#hook('fetch', next => (request, signal) => {
      const run = () => {
        this.#applyLimits()
        return next(request, signal)
      }
      return sender.runFetch(run, signal)
    })
    this.#hook('requestOnce', (next, wasAssigned) => {
      /** @type {Promise<boolean> | undefined} */
      let isWrapper
      return async (url, signal) => {
        this.#trials.get(signal)?.()
        if (wasAssigned && (await (isWrapper ??= this.#callsOurHook(next)))) return next(url, signal)
        const checkRoute = (/** @type {Route} */ route) => this.#runOwnCheck(url.hostname, route, signal)
        return sender.requestOnce(url, { userAgent: this.#provider.limits.userAgent, signal, checkRoute })
      }
    })
  }

  /**
   * Whether an assigned `requestOnce` calls ours, as a wrapper does. Any other would send without the guard. The Fetch
   * standard blocks port 1, so the trial makes no connection even if its signal is ignored.
   * @param {Method} method
   */
  async #callsOurHook(method) {
    const signal = AbortSignal.abort()
    const reached = new Promise(resolve => this.#trials.set(signal, () => resolve(true)))
    const settled = Promise.try(method, new URL('http://127.0.0.1:1/'), signal).catch(() => {})
    return Promise.race([reached, settled.then(() => false)])
  }

  /**
   * @param {Method} next
   * @returns {Method}
   */
  #wrapResolve(next) {
    return async (hostname, signal, lookup) => {
      if (lookup?.[OWN_LOOKUP]) return next(hostname, signal, lookup)
      const evaluation = this.#guard.begin({ hostname })
      try {
        const route = requireRoute(await waitForVerdict(evaluation, signal), hostname)
        await this.#runOwnCheck(hostname, route, signal)
        return route.addresses.map(addFamily)
      } catch (/** @type {any} */ error) {
        if (error?.code !== BLOCKED || !this.#WebError || error instanceof this.#WebError) throw error
        throw Object.assign(new this.#WebError(error.message, BLOCKED), error)
      } finally {
        const { isLogged } = evaluation
        const decision = evaluation.end(null)
        if (decision && isLogged) logDecision(decision)
      }
    }
  }

  /**
   * The provider's check, with other plugins' wrappers around it, may refuse more. The addon has already checked NAT64.
   * @param {string} hostname
   * @param {Route} route
   * @param {AbortSignal} [signal]
   */
  async #runOwnCheck(hostname, { providerCheckAddresses: addresses }, signal) {
    if (!this.hasOwnCheck || addresses.length === 0) return
    const lookUp = async (/** @type {string} */ name) => (name === 'ipv4only.arpa' ? [] : addresses.map(addFamily))
    const marked = Object.assign(lookUp, { [OWN_LOOKUP]: true })
    await this.#provider.resolveAddresses(hostname, signal ?? new AbortController().signal, marked)
  }

  #applyLimits() {
    if (this.#ownLimits) this.#provider.limits = { ...this.#ownLimits, ...this.#guard.getLimits() }
  }
}
