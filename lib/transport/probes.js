// OPTIONS probes, which carry the address in their Host header and so give a sniffer no hostname.
import { once } from 'node:events'
import { request } from 'node:http'
import { raceAttempts } from './race.js'
import { dial, formatAuthority, markAsNew, openTunnel } from './socket.js'

/** @import { Socket } from 'node:net' */
/** @import { Endpoint } from '../../types/addon.js' */

const CRLF_PROBE_TIMEOUT_MS = 3000

/**
 * @param {Socket} socket
 * @param {string} authority
 * @returns {Promise<{ status: number, isReusable: boolean }>}
 */
export async function sendOptionsProbe(socket, authority) {
  const headers = { host: authority, connection: 'keep-alive' }
  const probe = request({ method: 'OPTIONS', headers, createConnection: () => socket })
  markAsNew(socket, probe)
  probe.on('error', () => {}).end()
  // Node releases the socket at 'close'. For an unrequested upgrade, it emits no other event.
  const closed = new Promise(resolve => probe.once('close', () => resolve([])))
  const [response] = await Promise.race([once(probe, 'response'), closed])
  response.resume()
  await closed
  return { status: response.statusCode, isReusable: probe.shouldKeepAlive && socket.writable }
}

/**
 * Returns the statuses of a probe with a leading CRLF, and of one without. `null` is no response. The second probe may
 * use any of `addresses`, so an endpoint that is down looks like one that rejects the CRLF.
 * @param {URL} url
 * @param {Endpoint} endpoint
 * @param {string[]} addresses
 * @param {AbortSignal} signal
 */
export async function probeCrlf(url, endpoint, addresses, signal) {
  const timeout = new AbortController()
  const timer = setTimeout(() => timeout.abort(), CRLF_PROBE_TIMEOUT_MS)

  /**
   * @param {string} preamble
   * @param {Endpoint['address'][]} candidates
   */
  function getStatus(preamble, candidates) {
    /** @type {(address: Endpoint['address'], attemptSignal: AbortSignal) => Promise<number>} */
    const probe = async (address, attemptSignal) => {
      const authority = formatAuthority(url, { ...endpoint, address })
      const { socket } = await dial({ ...endpoint, address }, attemptSignal)
      if (endpoint.proxy) await openTunnel(socket, authority, endpoint.proxy)
      socket.write(preamble)
      const { status } = await sendOptionsProbe(socket, authority)
      socket.destroy()
      return status
    }
    return raceAttempts(candidates, probe, AbortSignal.any([signal, timeout.signal])).catch(() => null)
  }

  const everyAddress = [...new Set([endpoint.address, ...addresses])]
  const [withCrlf, withoutCrlf] = await Promise.all([
    getStatus('\r\n', [endpoint.address]),
    getStatus('', everyAddress),
  ])
  clearTimeout(timer)
  signal.throwIfAborted()
  return { withCrlf, withoutCrlf }
}
