// One request. The addon selects its route and decides whether to retry; this file reports events and obeys.
import { logDecision } from '../log.js'
import { sendAttempt } from './attempt.js'
import { raceWithAbort, requireRoute, waitForVerdict } from './decide.js'
import { describeFailure, getObservation } from './errors.js'
import { getPort } from './proxy.js'

/** @import { Dispatcher } from 'undici' */
/** @import { ApprovalRequest, FetchResult, Observation, Route, Step } from '../../types/addon.js' */
/** @import { Target } from './connector.js' */
/** @import { Transport } from './index.js' */
/** @import { RoutePool } from './pool.js' */

/**
 * @typedef {object} RequestInit
 * @property {URL} url
 * @property {string} [method]
 * @property {boolean} [hasBody]
 * @property {boolean} [needsRawSocket]
 * @property {ApprovalRequest[]} [approvals] if present, a refusal's step includes the request for another one
 */

export class GuardedRequest {
  /** @type {Step | undefined} The last verdict. */
  step
  #transport
  #evaluation
  /** @type {Omit<Target, 'route'>} */
  #origin
  #isRouted = false
  /** @type {RoutePool[]} */
  #pools = []

  /**
   * @param {Transport} transport
   * @param {RequestInit} init
   */
  constructor(transport, { url, method, hasBody, needsRawSocket, approvals }) {
    const { guard, tls } = transport
    const proxy = transport.findProxy(url.href)
    const address = { hostname: url.hostname, port: getPort(url), isHttps: url.protocol === 'https:' }
    this.url = url
    this.#transport = transport
    this.#origin = { guard, url, proxy, tls, needsRawSocket }
    this.#evaluation = guard.begin({ ...address, proxy, method, hasBody, approvals })
  }

  /**
   * Throws for a refusal.
   * @param {AbortSignal} [signal]
   * @param {{ isPooled: boolean }} [options] a pooled request may start its handshake before the verdict
   * @returns {Promise<Target>}
   */
  async decide(signal, { isPooled } = { isPooled: true }) {
    if (!this.step || !this.#isRouted) {
      const openEarly = (/** @type {Route} */ route) => isPooled && this.#acquirePool({ ...this.#origin, route })
      this.step = await waitForVerdict(this.#evaluation, signal, openEarly)
      this.#isRouted = true
    }
    return { ...this.#origin, route: requireRoute(this.step, this.url.hostname) }
  }

  /**
   * Calls `open` with each route until it succeeds, or the addon accepts its failure.
   * @template T
   * @param {(target: Target) => Promise<T>} open
   * @param {AbortSignal} [signal]
   * @param {{ isPooled: boolean }} [options]
   */
  async connectWith(open, signal, options) {
    for (;;) {
      const target = await this.decide(signal, options)
      try {
        return await raceWithAbort(open(target), signal)
      } catch (error) {
        const observation = getObservation(error)
        if (!observation || this.#observe(observation) !== 'Retry') throw error
      }
    }
  }

  /**
   * Returns a pool that has a checked connection.
   * @param {AbortSignal} [signal]
   */
  connect(signal) {
    return this.connectWith(async target => {
      const pool = this.#acquirePool(target)
      await pool.ready
      return pool
    }, signal)
  }

  /**
   * Resolves to the status when `handler` starts to receive the response.
   * @param {Dispatcher.DispatchOptions} options
   * @param {Dispatcher.DispatchHandler} handler
   * @param {AbortSignal} signal
   */
  async dispatch(options, handler, signal) {
    for (;;) {
      const pool = await this.connect(signal)
      const status = await sendAttempt({ pool, options, handler, signal, observe: this.#observe })
      if (status !== undefined) return status
      pool.retire()
    }
  }

  /**
   * Records the decision and releases the connections. A response that has started continues. Later calls do nothing.
   * @param {FetchResult | null} result
   */
  end(result) {
    for (const pool of this.#pools.splice(0)) pool.release()
    const { isLogged } = this.#evaluation
    const decision = this.#evaluation.end(result)
    if (decision && isLogged) logDecision(decision)
    if (decision) this.#transport.reportDecision(decision)
  }

  /** For a request that another one replaces. */
  discard() {
    this.#evaluation.discard()
    this.end(null)
  }

  /**
   * A request that its caller cancelled has no result, unless the cause was a timeout.
   * @param {unknown} error
   * @param {AbortSignal} [signal]
   */
  endWithError(error, signal) {
    const isCancelled = signal?.aborted && !/timeout/i.test(`${signal.reason?.code} ${signal.reason?.name}`)
    this.end(isCancelled ? null : { cause: describeFailure(error).text, isNetworkFailure: true })
  }

  #observe = (/** @type {Observation} */ observation) => {
    const reaction = this.#evaluation.observe(observation)
    if (reaction === 'Retry') this.#isRouted = false
    return reaction
  }

  /** @param {Target} target */
  #acquirePool(target) {
    const pool = this.#transport.pools.acquire(target)
    this.#pools.push(pool)
    return pool
  }
}
