// An undici client that tells each request which connection carries it.
import { subscribe } from 'node:diagnostics_channel'
import { callbackify } from 'node:util'
import { Client } from '../vendor.js'

/** @import { ClientHttp2Session } from 'node:http2' */
/** @import { Socket } from 'node:net' */
/** @import { Dispatcher } from 'undici' */

const PING_TIMEOUT_MS = 1500
const CONNECTION = Symbol('connection')

// Node's channel is the only public way to the session that undici creates on our socket.
subscribe('http2.client.stream.created', (/** @type {any} */ { stream: { session } }) => {
  const connection = session?.socket?.[CONNECTION]
  if (connection) connection.session = session
})

export class Connection {
  hasResponded = false
  /** @type {ClientHttp2Session | undefined} */
  session
  #socket
  #isPinging = false

  /** @param {Socket} socket */
  constructor(socket) {
    this.#socket = Object.assign(socket, { [CONNECTION]: this })
  }

  /**
   * Destroys an HTTP/2 connection that does not acknowledge a ping, which fails its requests.
   * @param {() => void} onDead
   */
  checkLiveness(onDead) {
    if (this.#isPinging || !this.session || this.session.destroyed) return
    this.#isPinging = true
    const bytesRead = this.#socket.bytesRead
    const expire = () => {
      this.#isPinging = false
      // The acknowledgement may be queued behind another response.
      if (this.#socket.bytesRead > bytesRead) return
      onDead()
      this.#socket.destroy(Object.assign(new Error('the connection is unresponsive'), { code: 'ECONNRESET' }))
    }
    // The immediate runs after pending I/O, so a blocked event loop does not count against the server.
    setTimeout(() => setImmediate(expire), PING_TIMEOUT_MS).unref()
    this.session.ping(() => {})
  }
}

export class TrackedClient extends Client {
  /** @type {Connection | undefined} */
  connection

  /**
   * @param {URL} origin
   * @param {Client.Options} options
   * @param {() => Promise<Socket>} openSocket
   */
  constructor(origin, options, openSocket) {
    /** @type {any} */
    const connect = callbackify(async (/** @type {unknown} */ _options) => {
      const socket = await openSocket()
      this.connection = new Connection(socket)
      return socket
    })
    super(origin, { ...options, connect })
  }

  /**
   * @param {Dispatcher.DispatchOptions} options
   * @param {Dispatcher.DispatchHandler} handler
   */
  dispatch(options, handler) {
    return super.dispatch(options, Object.assign(handler, { client: this }))
  }
}
