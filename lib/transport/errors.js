// The transport's errors. A failure's description omits Node's message, which may contain an address.
import { FAILURES, describeProxyFailure } from '../messages.js'

/** @import { Text } from '../../native.js' */
/** @import { Observation } from '../../types/addon.js' */

export const BLOCKED = 'WEB_BLOCKED_URL'

const MAX_CAUSE_DEPTH = 8

/** DSH's failure codes, each with the pattern of the Node and undici codes that it covers. */
const CODE_PATTERNS = /** @type {const} */ ([
  ['DNS_FAILED', /^(ENOTFOUND|EAI_)/],
  ['CONNECTION_REFUSED', /^ECONNREFUSED$/],
  ['CONNECTION_TIMEOUT', /TIMED?OUT$|^TimeoutError$/],
  ['CERTIFICATE_INVALID', /CERT|^UNABLE_TO_|^INVALID_(CA|PURPOSE)$/],
  ['CONNECTION_INTERRUPTED', /^(ECONNRESET|ECONNABORTED|EPIPE|UND_ERR_SOCKET|ERR_HTTP2_(STREAM|SESSION)_)/],
  ['NETWORK_UNREACHABLE', /^E(NET|HOST)(UNREACH|DOWN)$|^EADDRNOTAVAIL$/],
])

/** A connection that the addon must evaluate before the request continues. */
export class ObservedError extends Error {
  /**
   * @param {Observation} observation
   * @param {ErrorOptions} [options]
   */
  constructor(observation, options) {
    super(`the connection failed a check: ${observation.kind}`, options)
    this.observation = observation
  }
}

/** The HTTP proxy is unreachable, or answered with an error status. */
export class ProxyError extends Error {
  /** @param {number | NodeJS.ErrnoException} cause */
  constructor(cause) {
    const status = typeof cause === 'number' ? cause : undefined
    super(status ? `the HTTP proxy answered ${status}` : "can't connect to the HTTP proxy", status ? {} : { cause })
    this.status = status
    this.code = typeof cause === 'number' ? `HTTP ${cause}` : cause.code
  }
}

/**
 * @param {unknown} error from the connector
 * @returns {Observation | undefined}
 */
export function getObservation(error) {
  if (error instanceof ProxyError && error.status) return { kind: 'TunnelRefused', status: error.status }
  return error instanceof ObservedError ? error.observation : undefined
}

/** @param {{ message: string, reason: string, hostname: string, allowEntry?: string | null }} refusal */
export function createRefusal({ message, reason, hostname, allowEntry = null }) {
  return Object.assign(new Error(message), { code: BLOCKED, reason, hostname, allowEntry })
}

/**
 * Has the shape of the error of `dns.lookup`.
 * @param {string} code
 * @param {string} hostname
 */
export function createLookupError(code, hostname) {
  return Object.assign(new Error(`getaddrinfo ${code} ${hostname}`), { code, syscall: 'getaddrinfo', hostname })
}

/** @param {string} text */
export function parseHttpUrl(text) {
  const url = new URL(text)
  if (/^https?:$/.test(url.protocol)) return url
  const message = `only http and https URLs can be fetched, not ${url.protocol}`
  throw createRefusal({ message, reason: 'invalid-url', hostname: url.hostname })
}

/**
 * @param {unknown} error
 * @returns {{ code: string, text: Text, message: string, isProxyDown: boolean }}
 */
export function describeFailure(error) {
  const cause = findCauseWithCode(error)
  const systemCode = getSystemCode(cause)
  const [kind = 'NETWORK_ERROR'] = CODE_PATTERNS.find(([, pattern]) => pattern.test(systemCode)) ?? []
  const isProxyError = cause instanceof ProxyError
  const text = isProxyError ? describeProxyFailure(systemCode, FAILURES[kind]) : FAILURES[kind]
  const isProxyDown = isProxyError && (cause.status ?? 407) === 407
  return { code: `WEB_FETCH_${kind}`, text, message: `${text.en} (${systemCode})`, isProxyDown }
}

/** @param {any} error */
function findCauseWithCode(error) {
  let cause = error
  for (let depth = 0; depth < MAX_CAUSE_DEPTH && typeof cause?.code !== 'string'; depth++) {
    cause = cause?.cause ?? cause?.errors?.[0] ?? cause
  }
  return cause
}

/**
 * @param {any} cause
 * @returns {string}
 */
function getSystemCode(cause) {
  if (typeof cause?.code === 'string') return cause.code
  return cause?.message === 'bad port' ? 'a port that browsers block' : (cause?.name ?? 'unknown')
}
