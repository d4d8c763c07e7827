// Converts between the transport's errors and DSH's.
import { ADVICE, FAILURES, formatMessage } from '../messages.js'
import { BLOCKED, describeFailure } from '../transport/errors.js'
import { WebError } from './packages.js'

/** @import { FetchResult, Step } from '../../types/addon.js' */

export const TIMEOUT = 'WEB_FETCH_TIMEOUT'

/**
 * @typedef {object} ErrorContext
 * @property {AbortSignal} signal
 * @property {Step} [step] the request's last verdict
 * @property {string} [note] why the user did not approve a refused host
 * @property {string} command
 */

/**
 * Returns the error that DSH's provider would throw, with advice for the model.
 * @param {any} error
 * @param {ErrorContext} context
 */
export function toWebError(error, context) {
  const { signal, step } = context
  if (error instanceof WebError) return error
  // A retry inside undici's fetch can end in a refusal too.
  const refusal = [error, error?.cause].find(candidate => candidate?.code === BLOCKED)
  if (refusal) return new WebError([refusal.message, ...adviseOnRefusal(context)].join(' '), BLOCKED)

  const isTimeout = error?.code === TIMEOUT || signal.reason?.code === TIMEOUT
  if (signal.aborted && !isTimeout) return new WebError('web fetch aborted', 'WEB_ABORTED', { cause: error })
  const failure = describeFailure(error)
  const message = isTimeout ? 'web fetch timed out' : `web fetch failed: ${failure.message}`
  const isPinned = step?.kind === 'Connect' && step.route.reason === 'Pinned' && !failure.isProxyDown
  const advice = step?.suggestsHostnameMode
    ? formatMessage(ADVICE.useHostnameMode, { command: context.command })
    : ADVICE.routeAddress
  return new WebError(
    isPinned ? `${message}. ${ADVICE.pinned} ${advice}` : message,
    isTimeout ? TIMEOUT : failure.code,
    {
      cause: error,
    },
  )
}

/** @param {ErrorContext} context */
function adviseOnRefusal({ step, note, command }) {
  if (step?.suggestsHostnameMode) return [formatMessage(ADVICE.useHostnameMode, { command })]
  if (step?.kind !== 'Refuse' || !step.allowEntry) return []
  if (note === ADVICE.declined) return [note]
  const isPrivate = /^(private|local)-/.test(step.reason)
  const advice = formatMessage(isPrivate ? ADVICE.allow : ADVICE.allowIntranet, { command, entry: step.allowEntry })
  return note ? [note, advice] : [advice]
}

/**
 * DSH 0.2.1 reports every failure of a response body with one code.
 * @param {any} error
 */
export function refineBodyError(error) {
  if (error?.code !== 'WEB_PROVIDER_ERROR' || !error.cause?.cause) return error
  const { code, message } = describeFailure(error.cause)
  return new WebError(`web fetch failed: ${message}`, code, { cause: error.cause })
}

/**
 * Describes an error that the provider threw after it had received a response.
 * @param {any} error
 * @param {number} status
 * @returns {FetchResult | null} `null` if the caller cancelled the fetch
 */
export function describeResponseError(error, status) {
  if (error?.code === 'WEB_ABORTED') return null
  if (status >= 300 && status < 400) return { cause: FAILURES.REDIRECT_BLOCKED, isNetworkFailure: false }
  if (error?.code === 'WEB_FETCH_TOO_LARGE') return { cause: FAILURES.TOO_LARGE, isNetworkFailure: false }
  if (error?.code === 'WEB_UNSUPPORTED_CONTENT_TYPE') {
    return { cause: FAILURES.UNSUPPORTED_CONTENT_TYPE, isNetworkFailure: false }
  }
  return { cause: describeFailure(error?.cause ?? error).text, isNetworkFailure: true }
}
