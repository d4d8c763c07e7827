// The guard as an undici dispatcher.
import { Readable } from 'node:stream'
import { Dispatcher, Dispatcher1Wrapper, errors, FormData } from '../vendor.js'
import { parseHttpUrl } from './errors.js'
import { createSizeCheck, startTimeout } from './limits.js'

/** @import { Limits } from '../../types/addon.js' */
/** @import { Transport } from './index.js' */
/** @typedef {import('undici').Dispatcher.DispatchHandler} Handler */
/** @typedef {import('undici').Dispatcher.DispatchOptions} DispatchOptions */
/** @typedef {import('undici').Dispatcher.DispatchController} Controller */

/** @param {Transport} transport */
export function createGuardedDispatcher(transport) {
  /** @type {Set<ReturnType<typeof dispatchRequest>>} */
  const running = new Set()
  let isClosed = false

  /** @param {() => void} [callback] */
  async function close(callback) {
    isClosed = true
    await Promise.all([...running].map(({ finished }) => finished))
    await transport.close()
    callback?.()
  }

  /**
   * @param {DispatchOptions} options
   * @param {Handler} handler
   */
  function dispatch(options, handler) {
    const request = isClosed
      ? dispatchRequest(handler, {}, () => Promise.reject(new errors.ClientClosedError()))
      : dispatchRequest(handler, transport.guard.getLimits(), (...args) => send(transport, options, ...args))
    running.add(request)
    void request.finished.then(() => running.delete(request))
    return true
  }

  // The wrapper also accepts the handlers of undici 6 and 7, and of Node 24's fetch.
  return Object.assign(new Dispatcher1Wrapper(Object.assign(new Dispatcher(), { dispatch })), {
    close,
    /** @param {unknown[]} args an error, a callback, or both */
    destroy(...args) {
      const error = args.find(arg => arg instanceof Error) ?? new errors.ClientDestroyedError()
      for (const { abort } of running) abort(error)
      return close(/** @type {(() => void) | undefined} */ (args.find(arg => typeof arg === 'function')))
    },
    [Symbol.asyncDispose]: () => close(),
  })
}

/**
 * Starts `handler` at once, so that it can abort during the decision, and applies `limits` to its response.
 * @param {Handler} handler
 * @param {Limits} limits
 * @param {(handler: Handler, signal: AbortSignal) => Promise<unknown>} start rejects for a failure before the response
 */
export function dispatchRequest(handler, limits, start) {
  const aborting = new AbortController()
  const abort = (/** @type {unknown} */ reason) => aborting.abort(reason)
  const cancelTimeout = startTimeout(limits, abort)
  /** @type {PromiseWithResolvers<void>} */
  const { promise: finished, resolve: finish } = Promise.withResolvers()
  void finished.then(cancelTimeout)
  /** @type {Controller | undefined} */
  let responseController
  let checkSize = createSizeCheck({}, null)

  /** @type {Controller} */
  const requestController = {
    abort,
    pause: () => responseController?.pause(),
    resume: () => responseController?.resume(),
    get paused() {
      return responseController?.paused ?? false
    },
    get aborted() {
      return aborting.signal.aborted
    },
    get reason() {
      return aborting.signal.reason ?? null
    },
  }

  /** @param {Error} error */
  function fail(error) {
    finish()
    try {
      handler.onResponseError?.(requestController, error)
    } catch {
      // A throw here would reach undici's socket listeners, and end the process.
    }
  }

  /** @type {Handler} */
  const limitedHandler = {
    onBodySent: chunk => handler.onBodySent?.(chunk),
    onRequestSent: () => handler.onRequestSent?.(),
    onResponseStarted: () => handler.onResponseStarted?.(),
    onRequestUpgrade(...args) {
      finish()
      handler.onRequestUpgrade?.(...args)
    },
    onResponseStart(controller, status, headers, statusText) {
      responseController = controller
      checkSize = createSizeCheck(limits, headers['content-encoding'] ? null : String(headers['content-type']))
      handler.onResponseStart?.(controller, status, headers, statusText)
    },
    onResponseData(controller, chunk) {
      checkSize(chunk)
      handler.onResponseData?.(controller, chunk)
    },
    onResponseEnd(controller, trailers) {
      finish()
      handler.onResponseEnd?.(controller, trailers)
    },
    // undici's fetch misses an error in the same tick as the response's start, and its body then never ends.
    onResponseError: (_controller, error) => void setImmediate(fail, error),
  }

  async function run() {
    handler.onRequestStart?.(requestController, undefined)
    await start(limitedHandler, aborting.signal)
  }
  run().catch(fail)
  return { finished, abort }
}

/**
 * @param {Transport} transport
 * @param {DispatchOptions} given
 * @param {Handler} handler
 * @param {AbortSignal} signal
 */
async function send(transport, given, handler, signal) {
  const { origin, path, method, headers, upgrade, query, headersTimeout, bodyTimeout, reset, expectContinue } = given
  const body = convertFormData(given.body)
  const options = { path, method, headers, body, upgrade, query, headersTimeout, bodyTimeout, reset, expectContinue }
  let request
  try {
    const url = parseHttpUrl(String(origin))
    // Either could name another host to the server or to an HTTP proxy.
    if (method === 'CONNECT') throw new TypeError('the guard does not send CONNECT requests')
    if (!path.startsWith('/')) throw new TypeError('path must begin with a slash')
    request = transport.begin({ url, method, hasBody: (body ?? null) !== null, needsRawSocket: Boolean(upgrade) })
    request.end({ status: await request.dispatch(options, handler, signal) })
  } catch (error) {
    request?.endWithError(error, signal)
    if (body instanceof Readable) body.destroy()
    throw error
  }
}

/**
 * undici accepts only its own `FormData` class.
 * @param {any} body
 */
export function convertFormData(body) {
  if (body?.[Symbol.toStringTag] !== 'FormData' || body instanceof FormData) return body
  const copy = new FormData()
  for (const [name, value] of body) copy.append(name, value)
  return copy
}
