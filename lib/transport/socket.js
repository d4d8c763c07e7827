// The layers of a connection: TCP, the HTTP proxy's tunnel, and TLS.
import { once } from 'node:events'
import { request } from 'node:http'
import { connect as connectTcp, isIP } from 'node:net'
import { addAbortSignal } from 'node:stream'
import { setImmediate } from 'node:timers/promises'
import { connect as connectTls } from 'node:tls'
import { getDefaultSecureContext } from '../roots.js'
import { ProxyError } from './errors.js'
import { getHost } from './proxy.js'

/** @import { Socket } from 'node:net' */
/** @import { ConnectionOptions } from 'node:tls' */
/** @import { Endpoint, Proxy } from '../../types/addon.js' */

/** Longer than the model usually takes between two pages. */
export const KEEP_ALIVE_MS = 60_000

/**
 * Whoever awaits the socket receives its errors. Between two such owners, an error must not end the process.
 * @template {Socket} T
 * @param {T} socket
 * @param {AbortSignal} signal destroys the socket
 */
export function adoptSocket(socket, signal) {
  return addAbortSignal(signal, socket).on('error', () => {})
}

/**
 * Node 26 fails a request whose socket is connected and has unread bytes, such as a TLS session ticket. It skips that
 * check while `connecting` is set, as it is for the new sockets of its own agents.
 * @param {Socket} socket
 * @param {import('node:http').ClientRequest} clientRequest
 */
export function markAsNew(socket, clientRequest) {
  const unmark = () => void Reflect.set(socket, 'connecting', false)
  clientRequest.prependOnceListener('socket', unmark).once('close', unmark)
  return Object.assign(socket, { connecting: true })
}

/**
 * @param {URL} url
 * @param {Endpoint} endpoint
 */
export function formatAuthority(url, { address, port }) {
  return `${address?.includes(':') ? `[${address}]` : (address ?? url.hostname)}:${port}`
}

/**
 * Connects to the endpoint, or to its HTTP proxy.
 * @param {Endpoint} endpoint
 * @param {AbortSignal} signal
 * @returns {Promise<{ tcp: Socket, socket: Socket }>} `socket` is TLS over `tcp` for an https proxy
 */
export async function dial({ address, port, proxy }, signal) {
  const host = proxy?.hostname ?? address
  if (!host) throw new Error('the route has neither an address nor a proxy')
  const options = { noDelay: true, keepAlive: true, keepAliveInitialDelay: KEEP_ALIVE_MS }
  const tcp = adoptSocket(connectTcp({ host, port: proxy?.port ?? port, ...options }), signal)
  try {
    await once(tcp, 'connect')
    return { tcp, socket: proxy?.tls ? await startTls(tcp, { host }, signal) : tcp }
  } catch (/** @type {any} */ error) {
    throw proxy ? new ProxyError(error) : error
  }
}

/**
 * @param {Socket} socket to the proxy
 * @param {string} authority
 * @param {Proxy} proxy
 */
export async function openTunnel(socket, authority, { authorization }) {
  const credentials = authorization ? { 'proxy-authorization': authorization } : {}
  const headers = { host: authority, connection: 'keep-alive', ...credentials }
  const connect = request({ method: 'CONNECT', path: authority, headers, createConnection: () => socket })
  markAsNew(socket, connect)
  const [{ statusCode }] = await once(connect.on('error', () => {}).end(), 'connect')
  if (statusCode < 200 || statusCode > 299) throw new ProxyError(statusCode)
}

/**
 * @param {Socket} socket
 * @param {ConnectionOptions & { host: string }} options
 * @param {AbortSignal} signal
 * @returns {Promise<Socket>}
 */
export async function startTls(socket, options, signal) {
  const host = getHost(options.host)
  const secureContext = options.secureContext ?? getDefaultSecureContext()
  const tls = connectTls({ ...options, socket, host, servername: isIP(host) ? undefined : host, secureContext })
  await once(adoptSocket(tls, signal), 'secureConnect')
  // That event's microtasks run inside OpenSSL's read. Destroying the socket there crashes Node 26.
  await setImmediate()
  return tls
}
