// Splits a connection's first write, so that a proxy's sniffer times out before the hostname arrives.
import { Duplex } from 'node:stream'

/** @import { Socket } from 'node:net' */

/**
 * Returns a stream over `socket` that sends its first byte at once, and the rest after `wait` resolves.
 * @param {Socket} socket
 * @param {() => Promise<unknown>} wait a rejection destroys the stream with that error
 */
export function delayFirstWrite(socket, wait) {
  let isFirstWrite = true
  const stream = new Duplex({
    allowHalfOpen: false,
    read: () => void socket.resume(),
    write(chunk, _encoding, callback) {
      if (!isFirstWrite) return void socket.write(chunk, callback)
      isFirstWrite = false
      socket.write(chunk.subarray(0, 1))
      wait().then(() => socket.write(chunk.subarray(1), callback), callback)
    },
    final: callback => void socket.end(() => callback()),
    destroy(error, callback) {
      socket.destroy()
      callback(error)
    },
  })
  socket.on('data', chunk => {
    if (!stream.push(chunk)) socket.pause()
  })
  socket.on('end', () => stream.push(null))
  socket.on('error', error => stream.destroy(error))
  return /** @type {Socket} */ (stream)
}
