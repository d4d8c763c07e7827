// Selects the HTTP proxy for a URL. `HTTPS_PROXY`, `HTTP_PROXY`, `ALL_PROXY` and `NO_PROXY` are read as DSH reads them.

/** @import { Proxy, ProxyFinder } from '../../types/addon.js' */
/** @typedef {Record<string, string | undefined>} Env */

const LOOPBACK = /^((.+\.)?localhost|127(\.\d+){3}|0\.0\.0\.0|::1?|::ffff:7f..:\w+)$/

/** @param {URL} url */
export const getPort = url => Number(url.port) || (url.protocol === 'https:' ? 443 : 80)

/**
 * Removes the brackets of an IPv6 literal, and a trailing dot.
 * @param {string} hostname
 */
export const getHost = hostname => hostname.replace(/^\[|\]$|\.$/g, '')

/**
 * A SOCKS URL means no proxy, as in DSH.
 * @param {Env} env
 * @returns {ProxyFinder}
 */
export function createProxyFinder(env) {
  /** @param {string} name */
  const read = name => env[name]?.trim() || env[name.toUpperCase()]?.trim() || undefined
  const http = parseProxy(read('http_proxy') ?? read('all_proxy'))
  const https = read('https_proxy') ? parseProxy(read('https_proxy')) : (parseProxy(read('all_proxy')) ?? http)
  if (!http && !https) return () => undefined
  const exceptions = (read('no_proxy')?.match(/[^\s,]+/g) ?? []).map(parseException)
  return href => {
    const url = new URL(href)
    const host = getHost(url.hostname)
    if (LOOPBACK.test(host) || exceptions.some(matches => matches(host, getPort(url)))) return undefined
    return url.protocol === 'https:' ? https : http
  }
}

/**
 * Returns the name of a proxy variable that holds a SOCKS URL.
 * @param {Env} env
 */
export function findSocksVariable(env) {
  return Object.keys(env).find(name => /^(https?|all)_proxy$/i.test(name) && /^\s*socks/i.test(env[name] ?? ''))
}

/**
 * @param {string} [text]
 * @returns {Proxy | undefined}
 */
export function parseProxy(text) {
  const url = text && /^https?:\/\//i.test(text) && URL.parse(text)
  if (!url) return undefined
  const credentials = Buffer.from(`${unescape(url.username)}:${unescape(url.password)}`, 'latin1').toString('base64')
  return {
    hostname: url.hostname.replace(/^\[|\]$/g, ''),
    port: getPort(url),
    tls: url.protocol === 'https:',
    authorization: url.username ? `Basic ${credentials}` : undefined,
  }
}

/**
 * @param {string} entry of `NO_PROXY`
 * @returns {(host: string, port: number) => boolean}
 */
function parseException(entry) {
  const parts = /^(?:\[(?<bracketed>.+)\]|(?<bare>[^:]+))(?::(?<port>\d+))?$/.exec(entry)?.groups ?? {}
  const domain = (parts.bracketed ?? parts.bare ?? entry).toLowerCase().replace(/^\*?\.|\.$/g, '')
  return (host, port) => {
    if (parts.port && Number(parts.port) !== port) return false
    return domain === '*' || host === domain || host.endsWith(`.${domain}`)
  }
}
