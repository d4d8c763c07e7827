// One undici pool for each origin and route, so that a connection never serves another route.
import { Pool } from '../vendor.js'
import { TrackedClient } from './client.js'
import { allowsHttp2, getConnectionKey, isForwarded, openConnection } from './connector.js'
import { KEEP_ALIVE_MS } from './socket.js'

/** @import { Socket } from 'node:net' */
/** @import { Dispatcher } from 'undici' */
/** @import { Endpoint } from '../../types/addon.js' */
/** @import { Target } from './connector.js' */

const MAX_POOLS = 64

export class PoolCache {
  /** @type {Map<string, RoutePool>} Least recently used first. */
  #current = new Map()
  /** @type {Set<RoutePool>} Includes retired pools that still have requests. */
  #open = new Set()

  /**
   * The caller must release the pool.
   * @param {Target} target
   */
  acquire(target) {
    const key = getConnectionKey(target)
    let pool = this.#current.get(key)
    if (!pool?.canServe(target)) {
      pool?.retire()
      pool = this.#createPool(key, target)
    }
    pool.userCount++
    this.#current.delete(key)
    this.#current.set(key, pool)
    if (this.#current.size > MAX_POOLS) {
      const [[oldestKey, oldest]] = this.#current
      this.#current.delete(oldestKey)
      oldest.retire()
    }
    return pool
  }

  /** Resolves when the running requests have finished. Later requests open new connections. */
  async retireAll() {
    for (const pool of this.#open) pool.retire()
    await Promise.all([...this.#open].map(pool => pool.closed))
  }

  /**
   * @param {string} key
   * @param {Target} target
   */
  #createPool(key, target) {
    const pool = new RoutePool(target)
    this.#open.add(pool)
    void pool.closed.then(() => {
      this.#open.delete(pool)
      if (this.#current.get(key) === pool) this.#current.delete(key)
    })
    return pool
  }
}

/** Opens its first connection before any request is dispatched, so that concurrent requests share its result. */
export class RoutePool {
  userCount = 0
  /** @type {Endpoint | undefined} The first connection's, which all later ones use. */
  endpoint
  /** @type {Pool | undefined} */
  #pool
  /** @type {Socket | undefined} Until undici takes it. */
  #firstSocket
  /** @type {unknown} */
  #connectError
  #isRetired = false
  #closing = new AbortController()
  /** @type {PromiseWithResolvers<unknown>} */
  #closed = Promise.withResolvers()
  closed = this.#closed.promise

  /** @param {Target} target */
  constructor(target) {
    this.target = target
    this.ready = this.#open()
    this.ready.catch(() => this.retire())
  }

  /** @param {Target} target one with the same connection key */
  canServe({ route }) {
    return !this.#isRetired && this.#listAddresses().every(address => route.addresses.includes(address))
  }

  /**
   * @param {Dispatcher.DispatchOptions} options
   * @param {Dispatcher.DispatchHandler} handler
   */
  dispatch(options, handler) {
    const { url } = this.target
    // undici would otherwise derive the name from the Host header, and reconnect when it changes.
    const pinned = { ...options, servername: url.hostname }
    this.#pool?.dispatch(isForwarded(this.target) ? toProxyRequest(pinned, this.target) : pinned, handler)
  }

  release() {
    this.userCount--
    const isUnused = !this.#pool || this.#firstSocket
    if (this.#isRetired || (isUnused && this.userCount === 0)) this.retire()
  }

  /** Admits no new users, and closes once the current ones have finished. */
  retire() {
    this.#isRetired = true
    if (this.userCount > 0 || this.#closing.signal.aborted) return
    this.#closing.abort()
    this.#firstSocket?.destroy()
    this.#closed.resolve(this.#pool?.close().catch(() => {}))
  }

  /** Returns the addresses that this pool may connect to. */
  #listAddresses() {
    return this.endpoint?.address ? [this.endpoint.address] : this.target.route.addresses
  }

  async #open() {
    const { socket, endpoint } = await openConnection(this.target, this.#closing.signal)
    if (this.#closing.signal.aborted) return void socket.destroy()
    this.endpoint = endpoint
    this.#firstSocket = socket
    const pool = new Pool(this.target.url.origin, {
      allowH2: allowsHttp2(this.target),
      // An idle HTTP/1.1 connection can't be pinged, so it gets only the time that undici and the server agree on.
      keepAliveTimeout: Reflect.get(socket, 'alpnProtocol') === 'h2' ? KEEP_ALIVE_MS : undefined,
      keepAliveMaxTimeout: KEEP_ALIVE_MS,
      factory: (origin, options) => new TrackedClient(origin, options, () => this.#openSocket()),
    })
    pool.on('disconnect', () => pool.stats.connected === 0 && this.retire())
    this.#pool = pool
  }

  /** After one failure, undici's queued requests fail with it, instead of each waiting for its own timeout. */
  async #openSocket() {
    const first = this.#firstSocket
    this.#firstSocket = undefined
    if (first && !first.destroyed) return first
    if (this.#connectError) throw this.#connectError
    try {
      const route = { ...this.target.route, addresses: this.#listAddresses() }
      return (await openConnection({ ...this.target, route }, this.#closing.signal)).socket
    } catch (error) {
      this.#connectError = error
      this.retire()
      throw error
    }
  }
}

/**
 * @param {Dispatcher.DispatchOptions} options
 * @param {Target} target
 */
function toProxyRequest(options, { url, proxy }) {
  const credentials = proxy?.authorization ? ['proxy-authorization', proxy.authorization] : []
  return { ...options, path: url.origin + options.path, headers: [...flattenHeaders(options.headers), ...credentials] }
}

/**
 * @param {any} headers an object, a flat list, or an iterable of pairs
 * @returns {string[]}
 */
function flattenHeaders(headers) {
  if (Array.isArray(headers) && !Array.isArray(headers[0])) return headers
  return (headers?.[Symbol.iterator] ? [...headers] : Object.entries(headers ?? {})).flat()
}
