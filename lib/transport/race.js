// Happy Eyeballs (RFC 8305), up to the end of the TLS handshake: behind a TUN, every TCP connection succeeds.

/** The RFC's 250 ms for each of the two round trips. */
const HEDGE_DELAY_MS = 500

/**
 * Starts the next attempt when the previous one fails or is slow. Every attempt but the winner is aborted.
 * @template Candidate, Result
 * @param {Candidate[]} candidates
 * @param {(candidate: Candidate, signal: AbortSignal) => Promise<Result>} attempt
 * @param {AbortSignal} signal
 * @param {(error: unknown) => boolean} [isFatal] such an error ends the race at once
 * @returns {Promise<Result>} rejects with the first failure
 */
export async function raceAttempts(candidates, attempt, signal, isFatal) {
  signal.throwIfAborted()
  /** @type {PromiseWithResolvers<{ result: Result, controller: AbortController }>} */
  const { promise, resolve, reject } = Promise.withResolvers()
  /** @type {AbortController[]} */
  const controllers = []
  /** @type {unknown[]} */
  const failures = []
  /** @type {NodeJS.Timeout | undefined} */
  let hedgeTimer

  async function startNext() {
    clearTimeout(hedgeTimer)
    if (failures.length === candidates.length) return reject(failures[0])
    if (controllers.length === candidates.length) return
    const controller = new AbortController()
    const candidate = /** @type {Candidate} */ (candidates[controllers.push(controller) - 1])
    hedgeTimer = setTimeout(startNext, HEDGE_DELAY_MS)
    try {
      resolve({ result: await attempt(candidate, controller.signal), controller })
    } catch (error) {
      if (controller.signal.aborted) return
      if (isFatal?.(error)) return reject(error)
      controller.abort()
      failures.push(error)
      void startNext()
    }
  }

  const abort = () => reject(signal.reason)
  signal.addEventListener('abort', abort)
  void startNext()
  /** @type {Awaited<typeof promise> | undefined} */
  let winner
  try {
    winner = await promise
    return winner.result
  } finally {
    clearTimeout(hedgeTimer)
    signal.removeEventListener('abort', abort)
    for (const controller of controllers) if (controller !== winner?.controller) controller.abort()
  }
}
