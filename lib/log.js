/**
 * Writes to stderr, because stdout carries DSH's protocol.
 * @param {string} message
 */
export const log = message => console.error(`dsh-fakeip-guard: ${message}`)

/** @param {import('../native.js').Decision} decision */
export const logDecision = ({ outcome, target, text, ms }) => log(`${outcome} ${target}: ${text.en} (${ms} ms)`)

/** @param {unknown} error */
export const getMessage = error => (error instanceof Error ? error.message : String(error))

/**
 * @param {unknown} error
 * @returns {string | undefined}
 */
export const getCode = error => /** @type {{ code?: string } | undefined} */ (error)?.code
