// The connector: given a URL and a route, it returns a socket that has passed every check of that route.
import { setTimeout as sleep } from 'node:timers/promises'
import { checkServerIdentity } from 'node:tls'
import { delayFirstWrite } from './delayed-write.js'
import { ObservedError } from './errors.js'
import { sendOptionsProbe } from './probes.js'
import { getPort } from './proxy.js'
import { raceAttempts } from './race.js'
import { adoptSocket, dial, formatAuthority, openTunnel, startTls } from './socket.js'

/** @import { Socket } from 'node:net' */
/** @import { ConnectionOptions } from 'node:tls' */
/** @import { Endpoint, Guard, Observation, Proxy, Route } from '../../types/addon.js' */

/**
 * @typedef {object} Target
 * @property {Guard} guard
 * @property {URL} url
 * @property {Route} route
 * @property {Proxy} [proxy]
 * @property {ConnectionOptions} [tls]
 * @property {boolean} [needsRawSocket] the caller speaks HTTP/1.1 to the site itself, even through an HTTP proxy
 */

const CONNECT_TIMEOUT_MS = 10_000
/** A proxy may be unable to reach an address that only its domain rules route, and the user can then change the mode. */
const PINNED_TLS_TIMEOUT_MS = 5000
/** Sniffers wait up to 1 s for the hostname. */
const SNIFFER_TIMEOUT_MS = 1200
/** mihomo tries to connect for 5 s. */
const PROXY_DIAL_TIMEOUT_MS = 5300

/** @param {Target} target */
export const allowsHttp2 = ({ url, route, needsRawSocket }) =>
  url.protocol === 'https:' && route.allowsHttp2 && !needsRawSocket

/**
 * Whether the HTTP proxy receives the request itself, in absolute form, and not a CONNECT.
 * @param {Target} target
 */
export const isForwarded = ({ url, route, needsRawSocket }) =>
  url.protocol === 'http:' && route.addresses.length === 0 && !needsRawSocket

/**
 * Connections are interchangeable only if their targets have the same key and the route lists their address.
 * @param {Target} target
 */
export function getConnectionKey({ url, route, proxy, needsRawSocket }) {
  const { reason, preamble, peerCheck, verifiesCertificate } = route
  const protocol = [route.allowsHttp2, needsRawSocket, route.addresses.length === 0]
  return JSON.stringify([url.origin, proxy, reason, preamble, peerCheck, verifiesCertificate, protocol])
}

/**
 * @param {Target} target
 * @param {AbortSignal} signal has no effect once the socket is returned
 * @returns {Promise<{ socket: Socket, endpoint: Endpoint }>}
 */
export async function openConnection(target, signal) {
  const { url, route, proxy } = target
  const addresses = route.addresses.length > 0 ? route.addresses : [null]
  const endpoints = addresses.map(address => ({ address, port: getPort(url), proxy }))
  const timeout = new AbortController()
  const expire = () => timeout.abort(Object.assign(new Error('connect timed out'), { code: 'ETIMEDOUT' }))
  const timer = setTimeout(expire, getConnectTimeout(target))
  try {
    return await raceAttempts(
      endpoints,
      async (endpoint, attemptSignal) => ({ endpoint, socket: await openChecked(target, endpoint, attemptSignal) }),
      AbortSignal.any([signal, timeout.signal]),
      // A failed OPTIONS probe may only mean that this address is down.
      error => error instanceof ObservedError && error.observation.kind !== 'OptionsProbeFailed',
    )
  } finally {
    clearTimeout(timer)
  }
}

/** @param {Target} target */
function getConnectTimeout({ url, route }) {
  if (url.protocol !== 'https:' || route.reason !== 'Pinned') return CONNECT_TIMEOUT_MS
  return PINNED_TLS_TIMEOUT_MS + (route.preamble === 'DelayedWrite' ? SNIFFER_TIMEOUT_MS : 0)
}

/** @param {Observation | null} observation */
function throwIfObserved(observation) {
  if (observation) throw new ObservedError(observation)
}

/**
 * Runs the SNI probe beside the handshake.
 * @param {Target} target
 * @param {Endpoint} endpoint
 * @param {AbortSignal} signal
 */
async function openChecked(target, endpoint, signal) {
  if (target.route.preamble !== 'SniProbe') return openSocket(target, endpoint, signal)
  const [sniffer, socket] = [target.guard.probeSniffer(endpoint), openSocket(target, endpoint, signal)]
  socket.catch(() => {})
  const observation = await sniffer
  // An unreachable address also fails the probe, and a retry would only delay its error.
  if (observation?.kind !== 'Sniffer' || !observation.isConfirmed) await socket
  throwIfObserved(observation)
  return socket
}

/**
 * @param {Target} target
 * @param {Endpoint} endpoint
 * @param {AbortSignal} signal
 */
async function openSocket(target, endpoint, signal) {
  const { guard, url, route, proxy } = target
  const peers = route.peerCheck === 'None' ? undefined : await guard.watchPeers(endpoint, route.peerCheck)
  const { tcp, socket: transport } = await dial(endpoint, signal)
  const ownPort = tcp.localPort ?? 0
  const checkPeers = async () => peers && throwIfObserved(await peers.finish(ownPort))
  const authority = formatAuthority(url, endpoint)
  if (proxy && !isForwarded(target)) await openTunnel(transport, authority, proxy)

  const isDelayed = route.preamble === 'DelayedWrite'
  // Without a handshake or a probe, only the proxy's own timeout proves that it has connected.
  const checksDuringWrite = isDelayed && url.protocol === 'http:' && route.peerCheck === 'Always'
  async function waitForProxy() {
    await sleep(SNIFFER_TIMEOUT_MS + (checksDuringWrite ? PROXY_DIAL_TIMEOUT_MS : 0), undefined, { ref: false })
    if (checksDuringWrite) await checkPeers()
  }

  let socket = isDelayed ? adoptSocket(delayFirstWrite(transport, waitForProxy), signal) : transport
  if (route.preamble === 'LeadingCrlf') socket.write('\r\n')
  if (route.preamble === 'OptionsProbe') await passOptionsProbe(socket, authority)
  if (url.protocol === 'https:') socket = await startTls(socket, getTlsOptions(target), signal)
  if (!checksDuringWrite) await checkPeers()
  // Node can't reach the TCP handle through the wrapper.
  return isDelayed ? Object.assign(socket, { ref: () => tcp.ref(), unref: () => tcp.unref() }) : socket
}

/**
 * @param {Socket} socket
 * @param {string} authority
 */
async function passOptionsProbe(socket, authority) {
  const response = await sendOptionsProbe(socket, authority).catch(() => undefined)
  if (!response?.isReusable) throw new ObservedError({ kind: 'OptionsProbeFailed' })
}

/** @param {Target} target */
function getTlsOptions(target) {
  const { url, route, tls } = target
  const ALPNProtocols = allowsHttp2(target) ? ['http/1.1', 'h2'] : ['http/1.1']
  const ownCheck = tls?.checkServerIdentity ?? checkServerIdentity
  /** @type {typeof checkServerIdentity} A caller's check can add to the hostname check, and can't replace it. */
  const checkBoth = (hostname, certificate) =>
    checkServerIdentity(hostname, certificate) ?? ownCheck(hostname, certificate)
  const options = {
    secureContext: tls?.secureContext,
    host: url.hostname,
    ALPNProtocols,
    checkServerIdentity: route.verifiesCertificate && tls?.checkServerIdentity ? checkBoth : ownCheck,
  }
  // `true` also overrides NODE_TLS_REJECT_UNAUTHORIZED=0.
  const rejectUnauthorized = route.verifiesCertificate || tls?.rejectUnauthorized
  return rejectUnauthorized === undefined ? options : { ...options, rejectUnauthorized }
}
