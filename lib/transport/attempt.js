// One attempt to send a request: an undici handler that passes a response on only after the addon has accepted it.
import { isForwarded } from './connector.js'
import { describeFailure, getObservation, ProxyError } from './errors.js'
import { probeCrlf } from './probes.js'

/** @import { Dispatcher } from 'undici' */
/** @import { Observation, Reaction } from '../../types/addon.js' */
/** @import { Connection, TrackedClient } from './client.js' */
/** @import { RoutePool } from './pool.js' */
/** @typedef {Dispatcher.DispatchController} Controller */
/** @typedef {import('node:http').IncomingHttpHeaders} Headers */

/**
 * @typedef {object} AttemptInit
 * @property {RoutePool} pool
 * @property {Dispatcher.DispatchOptions} options
 * @property {Dispatcher.DispatchHandler} handler receives the accepted response, and any error after its start
 * @property {(observation: Observation) => Reaction} observe
 * @property {AbortSignal} signal
 */

/** After this long without a response, the connection is tested. The request itself is never repeated for slowness. */
const SILENCE_MS = 1500

/**
 * @param {AttemptInit} init
 * @returns {Promise<number | undefined>} the response's status, or `undefined` if the request must be routed again
 */
export function sendAttempt(init) {
  const attempt = new Attempt(init)
  init.pool.dispatch(init.options, attempt)
  return attempt.result.promise
}

class Attempt {
  /** @type {PromiseWithResolvers<number | undefined>} */
  result = Promise.withResolvers()
  /** @type {TrackedClient | undefined} Set by the client that sends the request. */
  client
  #init
  /** @type {'waiting' | 'accepted' | 'abandoned'} */
  #state = 'waiting'
  /** @type {Controller | undefined} */
  #controller
  /** @type {Connection | undefined} */
  #connection
  #isReused = false
  /** @type {NodeJS.Timeout | undefined} */
  #silenceTimer
  /** @type {AbortController | undefined} */
  #probing
  /** @type {(() => void)[] | undefined} Calls of the handler that wait for the CRLF probes. */
  #withheldCalls

  /** @param {AttemptInit} init */
  constructor(init) {
    this.#init = init
    init.signal.throwIfAborted()
    init.signal.addEventListener('abort', this.#onAbort)
  }

  /** @param {Controller} controller */
  onRequestStart(controller) {
    this.#controller = controller
    if (this.#state === 'abandoned') return controller.abort(new Error('the request was abandoned'))
    this.#connection = this.client?.connection
    this.#isReused = Boolean(this.#connection?.hasResponded)
    clearTimeout(this.#silenceTimer)
    this.#silenceTimer = setTimeout(() => this.#onSilence(), SILENCE_MS).unref()
  }

  /** @param {Buffer} chunk */
  onBodySent(chunk) {
    this.#init.handler.onBodySent?.(chunk)
  }

  onRequestSent() {
    this.#init.handler.onRequestSent?.()
  }

  onResponseStarted() {
    this.#init.handler.onResponseStarted?.()
  }

  /** @type {NonNullable<Dispatcher.DispatchHandler['onRequestUpgrade']>} */
  onRequestUpgrade(controller, status, headers, socket) {
    this.#accept(status)
    this.#init.signal.removeEventListener('abort', this.#onAbort)
    this.#init.handler.onRequestUpgrade?.(controller, status, headers, socket)
  }

  /**
   * @param {Controller} controller
   * @param {number} status
   * @param {Headers} headers
   * @param {string} [statusText]
   */
  onResponseStart(controller, status, headers, statusText) {
    const start = () => this.#init.handler.onResponseStart?.(controller, status, headers, statusText)
    if (status < 200) return start()
    if (status === 407 && isForwarded(this.#init.pool.target)) return this.#abandon(new ProxyError(status))
    this.#stopWaiting()
    if (this.#connection) this.#connection.hasResponded = true
    this.#withheldCalls = [start]
    const closes = /close/i.test(String(headers.connection))
    this.#review({ kind: 'Response', status, closes, isReused: this.#isReused }, status, () => this.#accept(status))
  }

  /**
   * @param {Controller} controller
   * @param {Buffer} chunk
   */
  onResponseData(controller, chunk) {
    if (this.#withheldCalls) controller.pause()
    this.#forward(() => this.#init.handler.onResponseData?.(controller, chunk))
  }

  /**
   * @param {Controller} controller
   * @param {Headers} trailers
   */
  onResponseEnd(controller, trailers) {
    this.#forward(() => {
      this.#init.signal.removeEventListener('abort', this.#onAbort)
      this.#init.handler.onResponseEnd?.(controller, trailers)
    })
  }

  /**
   * @param {Controller} controller
   * @param {Error} error
   */
  onResponseError(controller, error) {
    if (this.#state !== 'waiting' || this.#withheldCalls) {
      return this.#forward(() => this.#fail(controller, error))
    }
    this.#stopWaiting()
    const observation = getObservation(error) ?? this.#classifyError(error)
    if (observation) this.#review(observation, null, () => this.#abandon(error))
    else this.#abandon(error)
  }

  #onAbort = () => {
    const { reason } = this.#init.signal
    if (this.#state === 'accepted') this.#controller?.abort(reason)
    else this.#abandon(reason)
  }

  #onSilence() {
    if (this.#isReused) this.#connection?.checkLiveness(() => this.#init.pool.retire())
    else this.#review({ kind: 'Silence' }, null, () => {})
  }

  /**
   * @param {Error} error
   * @returns {Observation | undefined}
   */
  #classifyError(error) {
    if (!this.#connection) return undefined
    const { body } = this.#init.options
    const isReplayable = !body || typeof body === 'string' || ArrayBuffer.isView(body)
    if (error.message.includes('NGHTTP2_HTTP_1_1_REQUIRED')) return isReplayable ? { kind: 'Http1Required' } : undefined
    const isParseError = error.name === 'HTTPParserError'
    const isLost = isParseError || describeFailure(error).code === 'WEB_FETCH_CONNECTION_INTERRUPTED'
    return isLost ? { kind: 'ConnectionLost', isReused: this.#isReused } : undefined
  }

  /**
   * Reports `observation`, sends the CRLF probes if the addon asks for them, and follows its reaction.
   * @param {Observation} observation
   * @param {number | null} original the status of the response, if there is one
   * @param {() => void} onAccept
   */
  #review(observation, original, onAccept) {
    const { pool, observe } = this.#init
    const reaction = observe(observation)
    if (reaction === 'Accept' || !pool.endpoint) return onAccept()
    if (reaction === 'Retry') return this.#abandon()
    this.#probing = new AbortController()
    probeCrlf(pool.target.url, pool.endpoint, pool.target.route.addresses, this.#probing.signal)
      .then(statuses => this.#review({ kind: 'CrlfProbes', original, ...statuses }, original, onAccept))
      // The probes are aborted when the request no longer needs them.
      .catch(() => {})
  }

  /** @param {number} status */
  #accept(status) {
    this.#stopWaiting()
    this.#state = 'accepted'
    this.result.resolve(status)
    const calls = this.#withheldCalls ?? []
    this.#withheldCalls = undefined
    const controller = /** @type {Controller} */ (this.#controller)
    try {
      const wasPaused = controller.paused
      for (const call of calls) this.#forward(call)
      if (wasPaused) controller.resume()
    } catch (/** @type {any} */ error) {
      this.#fail(controller, error)
      controller.abort(error)
    }
  }

  /** @param {unknown} [error] without one, the request is routed again */
  #abandon(error) {
    this.#stopWaiting()
    this.#state = 'abandoned'
    this.#init.signal.removeEventListener('abort', this.#onAbort)
    if (error === undefined) this.result.resolve(undefined)
    else this.result.reject(error)
    this.#controller?.abort(new Error('the request was abandoned'))
  }

  /**
   * @param {Controller} controller
   * @param {Error} error
   */
  #fail(controller, error) {
    this.#state = 'abandoned'
    this.#init.signal.removeEventListener('abort', this.#onAbort)
    this.#init.handler.onResponseError?.(controller, error)
  }

  /** @param {() => void} call */
  #forward(call) {
    if (this.#state === 'accepted') call()
    else this.#withheldCalls?.push(call)
  }

  #stopWaiting() {
    clearTimeout(this.#silenceTimer)
    this.#probing?.abort()
  }
}
