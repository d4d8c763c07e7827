// A `fetch` with the runtime's own types, over our undici and our dispatcher.
import { getCode } from '../log.js'
import { fetch } from '../vendor.js'
import { raceWithAbort } from './decide.js'
import { convertFormData } from './dispatcher.js'
import { BLOCKED, parseHttpUrl } from './errors.js'
import { createSizeCheck, startTimeout } from './limits.js'

/** @import { Dispatcher } from 'undici' */
/** @import { Limits } from '../../types/addon.js' */

const MAX_BUFFERED_BYTES = 1024 * 1024

/**
 * @param {Dispatcher} dispatcher
 * @param {import('./index.js').Transport} transport
 * @returns {typeof globalThis.fetch}
 */
export function createGuardedFetch(dispatcher, { guard }) {
  return async (input, options) => {
    const { body, ...init } = options ?? {}
    const limits = guard.getLimits()
    const request = new Request(isForeignRequest(input) ? new Request(input.url, input) : input, init)
    const { method, redirect, integrity } = request
    const callerSignal = init.signal === undefined ? Object(input).signal : init.signal
    const timeout = new AbortController()
    // The timer also covers the body, which may be read at any time.
    startTimeout(limits, reason => timeout.abort(reason))
    const signal = limits.timeoutMs ? AbortSignal.any([timeout.signal, callerSignal].filter(Boolean)) : callerSignal
    try {
      const response = await fetch(parseHttpUrl(request.url), {
        method,
        redirect,
        integrity,
        signal,
        headers: [...request.headers],
        body: convertFormData(body) ?? (await raceWithAbort(getRequestBody(request), signal ?? undefined)),
        duplex: 'half',
        dispatcher: limitRedirects(dispatcher, limits),
      })
      return toGlobalResponse(response, limits)
    } catch (error) {
      const { cause } = Object(error)
      throw getCode(cause) === BLOCKED ? cause : error
    }
  }
}

/**
 * Matches a `Request` of another implementation, such as the undici package.
 * @param {unknown} input
 * @returns {input is Request}
 */
const isForeignRequest = input => typeof Object(input).url === 'string' && !(input instanceof Request)

/**
 * A `Request` exposes its body only as a stream. A small one is buffered, so that it has a length and survives a 307.
 * @param {Request} request
 */
async function getRequestBody(request) {
  const stream = request.body && takeFiniteBody(request)
  if (!stream) return request.body
  const iterator = stream.values()
  /** @type {Uint8Array<ArrayBuffer>[]} */
  const chunks = []
  for (let byteCount = 0; byteCount <= MAX_BUFFERED_BYTES;) {
    const { done, value } = await iterator.next()
    if (done) return new Blob(chunks)
    chunks.push(value)
    byteCount += value.byteLength
  }
  return (async function* streamAll() {
    yield* chunks
    yield* iterator
  })()
}

/**
 * Returns nothing for a body that was given as a stream: the Fetch standard forbids those in `no-cors` mode.
 * @param {Request} request
 */
function takeFiniteBody(request) {
  try {
    return new Request(request, { method: 'POST', mode: 'no-cors' }).body
  } catch {
    return undefined
  }
}

/**
 * @param {Dispatcher} dispatcher
 * @param {Limits} limits
 */
function limitRedirects(dispatcher, { maxRedirects = Infinity }) {
  let redirectCount = -1
  /** @type {Dispatcher['dispatch']} */
  function dispatch(options, handler) {
    redirectCount++
    if (redirectCount > maxRedirects) throw new Error(`there are more than maxRedirects (${maxRedirects}) redirects`)
    return dispatcher.dispatch(options, handler)
  }
  return /** @type {Dispatcher} */ ({ dispatch })
}

/**
 * @param {import('undici').Response} response
 * @param {Limits} limits
 */
function toGlobalResponse(response, limits) {
  const { url, redirected, type, status, ok, statusText } = response
  let body = /** @type {ReadableStream | null} */ (response.body)
  if (body && (limits.maxResponseBytes || limits.maxBodyChars)) {
    body = limitSize(body, createSizeCheck(limits, response.headers.get('content-type')))
  }
  // The constructor rejects a status over 599, which some sites send.
  const copy = new Response(body, { status: Math.min(status, 599), headers: [...response.headers] })
  return defineProperties(copy, { url, redirected, type, status, ok, statusText })
}

/**
 * The dispatcher counts the received bytes. This counts them after decompression.
 * @param {ReadableStream} body
 * @param {(chunk: Uint8Array) => void} checkSize
 */
function limitSize(body, checkSize) {
  const counter = new TransformStream({
    transform(chunk, controller) {
      checkSize(chunk)
      controller.enqueue(chunk)
    },
  })
  return body.pipeThrough(counter)
}

/**
 * @param {Response} response
 * @param {object} properties those that the constructor can't set
 * @returns {Response}
 */
function defineProperties(response, properties) {
  const clone = () => defineProperties(Response.prototype.clone.call(response), properties)
  for (const [name, value] of Object.entries({ ...properties, clone })) Object.defineProperty(response, name, { value })
  return response
}
