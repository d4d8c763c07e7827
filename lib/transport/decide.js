// Runs an evaluation to its verdict.
import { createLookupError, createRefusal } from './errors.js'

/** @import { Address } from '../../native.js' */
/** @import { Evaluation, Route, Step } from '../../types/addon.js' */

/**
 * @template T
 * @param {Promise<T>} promise
 * @param {AbortSignal} [signal]
 * @returns {Promise<T>} rejects with the signal's reason on abort
 */
export function raceWithAbort(promise, signal) {
  if (!signal) return promise
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason)
    promise.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort))
    if (signal.aborted) abort()
    else signal.addEventListener('abort', abort)
  })
}

/**
 * @param {Evaluation} evaluation
 * @param {AbortSignal} [signal]
 * @param {(route: Route) => void} [onEarlyRoute] receives a route on which a handshake may start before the verdict
 */
export async function waitForVerdict(evaluation, signal, onEarlyRoute) {
  for (;;) {
    signal?.throwIfAborted()
    const step = await raceWithAbort(evaluation.next(), signal)
    if (step.kind !== 'Pending') return step
    onEarlyRoute?.(step.route)
  }
}

/**
 * Returns the step's route, or throws its refusal or lookup failure.
 * @param {Step} step
 * @param {string} hostname
 */
export function requireRoute(step, hostname) {
  if (step.kind === 'Refuse') throw createRefusal({ ...step, hostname })
  if (step.kind === 'LookupFailed') throw createLookupError(step.code, hostname)
  return step.route
}

/**
 * @param {string} address
 * @returns {Address}
 */
export const addFamily = address => ({ address, family: address.includes(':') ? 6 : 4 })

/**
 * The JavaScript half of `recover`.
 * @param {Evaluation | string} evaluation a string is the reason why it could not be created
 * @param {string} hostname
 * @param {AbortSignal} [signal]
 */
export async function recoverAddresses(evaluation, hostname, signal) {
  if (typeof evaluation === 'string') throw new Error(evaluation)
  try {
    if (signal && !(signal instanceof AbortSignal)) throw new TypeError('signal must be an AbortSignal')
    return requireRoute(await waitForVerdict(evaluation, signal), hostname).addresses.map(addFamily)
  } finally {
    evaluation.end(null)
  }
}
