// The guard as an agent for `node:http` and `node:https`.
import { Agent as HttpAgent } from 'node:http'
import { Agent as HttpsAgent } from 'node:https'
import { isIPv6 } from 'node:net'
import { checkServerIdentity, createSecureContext } from 'node:tls'
import { callbackify } from 'node:util'
import { AgentBase } from '../vendor.js'
import { getConnectionKey, openConnection } from './connector.js'
import { markAsNew } from './socket.js'

/** @import { ClientRequest } from 'node:http' */
/** @import { AgentConnectOpts } from 'agent-base' */
/** @import { Target } from './connector.js' */
/** @import { Transport } from './index.js' */

/** The same as in Node's global agent. */
const IDLE_TIMEOUT_MS = 5000
const SECURE_CONTEXT_KEYS = [
  'ca',
  'crl',
  'cert',
  'key',
  'pfx',
  'passphrase',
  'ciphers',
  'sigalgs',
  'ecdhCurve',
  'minVersion',
  'maxVersion',
  'secureProtocol',
  'secureOptions',
]
/** Node's agent picks a free socket without asking, so a request is decided before it is added. */
const UNPOOLED = { isPooled: false }

/** Node's keep-alive pool, keyed by route. */
class SocketPool extends HttpAgent {
  /** @param {any} options */
  getName(options) {
    return options.routeKey
  }

  /**
   * @param {any} options
   * @param {(error: Error | null, socket: any) => void} callback
   */
  createConnection(options, callback) {
    callbackify(/** @type {() => Promise<unknown>} */ (options.openSocket))(callback)
    return undefined
  }
}

export class GuardedAgent extends AgentBase {
  #transport
  #pool = new SocketPool({ keepAlive: true, timeout: IDLE_TIMEOUT_MS })
  #destroying = new AbortController()

  /** @param {Transport} transport */
  constructor(transport) {
    super({ keepAlive: true })
    this.#transport = transport
  }

  /**
   * @param {ClientRequest} clientRequest
   * @param {AgentConnectOpts} options
   */
  async connect(clientRequest, options) {
    const { signal } = this.#destroying
    signal.throwIfAborted()
    // Node's client can't send a request twice, so it counts as one with a body.
    const request = this.#transport.begin({
      url: getOrigin(clientRequest, options),
      hasBody: true,
      needsRawSocket: true,
    })
    const endWithStatus = (/** @type {{ statusCode?: number }} */ { statusCode = 0 }) =>
      request.end({ status: statusCode })
    watchEvents(clientRequest, {
      response: endWithStatus,
      upgrade: endWithStatus,
      error: error => request.endWithError(error),
    })

    const isShareable = hasComparableTlsOptions(options)
    const tlsKey = isShareable ? HttpsAgent.prototype.getName.call(this, options) : 'unshared'
    const getKey = (/** @type {Target} */ target) =>
      [getConnectionKey(target), target.route.addresses.toSorted(), tlsKey].join()
    const routeKey = getKey(await request.decide(signal, UNPOOLED))

    /** @param {Target} target */
    const open = async target => {
      // After a retry, the socket is on another route than its key says.
      if (!isShareable || getKey(target) !== routeKey) clientRequest.shouldKeepAlive = false
      const { socket } = await openConnection({ ...target, tls: this.#getTlsOptions(options) }, signal)
      return markAsNew(socket, clientRequest)
    }
    Object.assign(options, { routeKey, openSocket: () => request.connectWith(open, signal, UNPOOLED) })
    return this.#pool
  }

  destroy() {
    this.#destroying.abort(new Error('the agent is destroyed'))
    this.#pool.destroy()
    void this.#transport.close()
  }

  /**
   * A request's own TLS options take precedence over the agent's.
   * @param {any} options
   */
  #getTlsOptions(options) {
    const { tls } = this.#transport
    const own = SECURE_CONTEXT_KEYS.filter(key => options[key] !== undefined).map(key => [key, options[key]])
    const getSecureContext = () =>
      own.length > 0 ? createSecureContext({ ...tls, ...Object.fromEntries(own) }) : tls?.secureContext
    return {
      rejectUnauthorized: options.rejectUnauthorized ?? tls?.rejectUnauthorized,
      checkServerIdentity: hasOwnIdentityCheck(options) ? options.checkServerIdentity : tls?.checkServerIdentity,
      secureContext: options.secureContext ?? getSecureContext(),
    }
  }
}

/**
 * got passes Node's own function with every request.
 * @param {any} options
 */
const hasOwnIdentityCheck = options => (options.checkServerIdentity ?? checkServerIdentity) !== checkServerIdentity

/**
 * A pool's key can't represent a function or a context, so a request with either gets a connection of its own.
 * @param {any} options
 */
const hasComparableTlsOptions = options => !options.secureContext && !hasOwnIdentityCheck(options)

/**
 * Observes events without listening to them, because a listener changes how Node treats a response or an error.
 * @param {ClientRequest} emitter
 * @param {Record<string, (argument: any) => void>} observers
 */
function watchEvents(emitter, observers) {
  const { emit } = emitter
  emitter.emit = (/** @type {string} */ event, /** @type {any[]} */ ...args) => {
    if (Object.hasOwn(observers, event)) observers[event]?.(args[0])
    return emit.call(emitter, event, ...args)
  }
}

/**
 * @param {ClientRequest} request
 * @param {AgentConnectOpts} options
 */
function getOrigin({ method, path }, options) {
  if (Reflect.get(options, 'socketPath')) throw new TypeError('the guard does not connect to a socketPath')
  // Either asks the server to act as a proxy, and the guard would check only the server.
  if (method === 'CONNECT' || !/^[/*]/.test(path)) {
    throw new TypeError(
      'the guard applies the proxy variables itself; turn off the client\'s own proxy, as with "proxy: false" in axios',
    )
  }
  const host = options.host ?? 'localhost'
  const url = new URL(`${options.secureEndpoint ? 'https' : 'http'}://${isIPv6(host) ? `[${host}]` : host}`)
  url.port = String(options.port)
  return url
}
