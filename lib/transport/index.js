// A guard with its HTTP proxy, its TLS options and its connection pools. Every adapter sends through one of these.
import { createSecureContext } from 'node:tls'
import { getMessage, log } from '../log.js'
import { fetch } from '../vendor.js'
import { dispatchRequest } from './dispatcher.js'
import { PoolCache } from './pool.js'
import { GuardedRequest } from './request.js'

/** @import { Dispatcher } from 'undici' */
/** @import { Options } from '../../fetch.js' */
/** @import { Decision } from '../../native.js' */
/** @import { Guard, ProxyFinder } from '../../types/addon.js' */

export class Transport {
  pools = new PoolCache()
  #onDecision
  #ownsGuard

  /**
   * @param {Guard} guard
   * @param {ProxyFinder} findProxy
   * @param {Options & { ownsGuard?: boolean }} [options]
   */
  constructor(guard, findProxy, { tls, onDecision, ownsGuard } = {}) {
    this.guard = guard
    this.findProxy = findProxy
    this.tls = tls && { ...tls, secureContext: createSecureContext(tls) }
    this.#onDecision = onDecision
    this.#ownsGuard = ownsGuard
    guard.setProxyFinder(findProxy)
  }

  /** @param {import('./request.js').RequestInit} init */
  begin(init) {
    return new GuardedRequest(this, init)
  }

  /**
   * Sends a GET and follows no redirect. The caller ends `request`.
   * @param {GuardedRequest} request
   * @param {Record<string, string>} headers
   * @param {AbortSignal} signal
   */
  fetchOnce(request, headers, signal) {
    /** @type {Dispatcher['dispatch']} */
    function dispatch(options, handler) {
      dispatchRequest(handler, {}, (...args) => request.dispatch(options, ...args))
      return true
    }
    const dispatcher = /** @type {Dispatcher} */ ({ dispatch })
    return fetch(request.url, { headers, signal, redirect: 'manual', dispatcher })
  }

  /** Resolves when the running responses have ended. */
  async close() {
    await this.pools.retireAll()
    if (this.#ownsGuard) this.guard.close()
  }

  /** @param {Decision} decision */
  reportDecision(decision) {
    try {
      this.#onDecision?.(decision)
    } catch (error) {
      log(`onDecision threw: ${getMessage(error)}`)
    }
  }
}
