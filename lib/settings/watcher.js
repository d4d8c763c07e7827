// Detects changes of files. DSH's headless, sdk and acp profiles don't watch them, and the others take seconds.
import { statSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'

const POLL_INTERVAL_MS = 500
/** A file that changed more recently may be half written. */
const SETTLE_MS = 300
/** For a file that an editor has truncated or deleted, and has yet to write. */
const EMPTY_SETTLE_MS = 3000

/** @typedef {{ stamp: string, isEmpty: boolean, modifiedAt: number }} FileState */

export class FileWatcher {
  #paths
  #onChange
  #timer
  /** @type {FileState[]} At the last call of `onChange`. */
  #applied = []
  #pending = { stamp: '', firstSeenAt: 0 }

  /**
   * @param {string[]} paths
   * @param {() => void} onChange called once the files have settled, also for their initial content
   */
  constructor(paths, onChange) {
    this.#paths = paths
    this.#onChange = onChange
    this.#timer = setInterval(() => this.poll(), POLL_INTERVAL_MS).unref()
  }

  /**
   * Applies a change that has settled.
   * @returns {number} the time in ms that a pending change still needs, or 0
   */
  poll() {
    const files = this.#paths.map(readState)
    const changed = files.filter((file, index) => file.stamp !== this.#applied[index]?.stamp)
    if (changed.length === 0) return 0
    const stamp = files.map(file => file.stamp).join()
    if (stamp !== this.#pending.stamp) this.#pending = { stamp, firstSeenAt: Date.now() }
    const remainingMs = Math.max(...changed.map(file => this.#getSettleTime(file, files.indexOf(file)))) - Date.now()
    if (remainingMs > 0) return remainingMs
    this.apply(files)
    // A write may have begun during the read.
    return this.poll()
  }

  /**
   * Resolves once the current content is applied. A file that never stops changing delays it for a limited time.
   * @param {AbortSignal} [signal]
   */
  async waitUntilSettled(signal) {
    const deadline = performance.now() + 2 * EMPTY_SETTLE_MS
    for (let remainingMs; (remainingMs = this.poll()) > 0 && performance.now() < deadline && !signal?.aborted;) {
      await sleep(Math.min(remainingMs, SETTLE_MS))
    }
  }

  /** Applies the content again, even if it has not changed. */
  invalidate() {
    this.#applied = this.#applied.map(file => ({ ...file, stamp: '' }))
    this.poll()
  }

  /** Applies the current content at once, as after an atomic write of our own. */
  apply(files = this.#paths.map(readState)) {
    this.#applied = files
    this.#onChange()
  }

  close() {
    clearInterval(this.#timer)
    this.#paths = []
  }

  /**
   * @param {FileState} file
   * @param {number} index
   */
  #getSettleTime({ isEmpty, modifiedAt }, index) {
    const wasEmpty = this.#applied[index]?.isEmpty ?? modifiedAt === Infinity
    if (isEmpty && wasEmpty) return 0
    // The modification time may be in the future, or absent.
    return Math.min(modifiedAt, this.#pending.firstSeenAt) + (isEmpty ? EMPTY_SETTLE_MS : SETTLE_MS)
  }
}

/**
 * @param {string} path
 * @returns {FileState}
 */
function readState(path) {
  try {
    const stats = statSync(path, { throwIfNoEntry: false })
    if (!stats) return { stamp: 'absent', isEmpty: true, modifiedAt: Infinity }
    return {
      stamp: `${stats.ino} ${stats.size} ${stats.ctimeMs}`,
      isEmpty: stats.size === 0,
      modifiedAt: stats.mtimeMs,
    }
  } catch {
    return { stamp: 'unreadable', isEmpty: false, modifiedAt: Infinity }
  }
}
