// The settings' limits on a response, for adapters other than DSH's provider.

/** @import { Limits } from '../../types/addon.js' */

/**
 * Returns a function that takes each chunk of a body, and throws once the total exceeds a limit.
 * @param {Limits} limits
 * @param {string | null} contentType `null` for a body that is still compressed
 * @returns {(chunk: Uint8Array) => void}
 */
export function createSizeCheck({ maxResponseBytes = Infinity, maxBodyChars = Infinity }, contentType) {
  const countsChars = maxBodyChars < Infinity && /^text\/|json|xml|javascript/i.test(contentType ?? '')
  const decoder = countsChars ? new TextDecoder() : undefined
  let byteCount = 0
  let charCount = 0
  return chunk => {
    byteCount += chunk.byteLength
    charCount += decoder?.decode(chunk, { stream: true }).length ?? 0
    if (byteCount > maxResponseBytes) throw createSizeError(`maxResponseBytes (${maxResponseBytes})`)
    if (charCount > maxBodyChars) throw createSizeError(`maxBodyChars (${maxBodyChars})`)
  }
}

/** @param {string} limit */
function createSizeError(limit) {
  return Object.assign(new Error(`the response is over ${limit}`), { code: 'WEB_FETCH_TOO_LARGE' })
}

/**
 * Calls `abort` after `timeoutMs`. Returns a function that cancels the timer.
 * @param {Limits} limits
 * @param {(reason: Error) => void} abort
 */
export function startTimeout({ timeoutMs }, abort) {
  if (timeoutMs === undefined) return () => {}
  const expire = () => abort(new DOMException(`the request took over timeoutMs (${timeoutMs})`, 'TimeoutError'))
  const timer = setTimeout(expire, timeoutMs).unref()
  return () => clearTimeout(timer)
}
