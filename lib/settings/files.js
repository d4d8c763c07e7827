// Reads, locks and replaces files that DSH and other commands also write.
import { createHash } from 'node:crypto'
import fs from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { getCode } from '../log.js'

/** One more than the addon's limit, so that it can detect a larger file. */
const MAX_BYTES = 1024 * 1024 + 1
const LOCK_TIMEOUT_MS = 5000
const MAX_LOCK_ATTEMPTS = 250

/**
 * Returns an empty buffer if the file does not exist.
 * @param {string} path
 */
export function readBounded(path) {
  if (!fs.statSync(path, { throwIfNoEntry: false })) return Buffer.alloc(0)
  const buffer = Buffer.allocUnsafe(MAX_BYTES)
  const file = fs.openSync(path, 'r')
  try {
    let length = 0
    for (;;) {
      const count = fs.readSync(file, buffer, length, MAX_BYTES - length, null)
      if (count === 0) return buffer.subarray(0, length)
      length += count
    }
  } finally {
    fs.closeSync(file)
  }
}

/**
 * Replaces the file atomically, following a symbolic link.
 * @param {string} path
 * @param {string} content
 */
export function replaceFile(path, content) {
  const exists = fs.existsSync(path)
  const realPath = exists ? fs.realpathSync(path) : path
  const temporary = `${realPath}.${crypto.randomUUID()}`
  try {
    fs.writeFileSync(temporary, content, { mode: exists ? fs.statSync(path).mode : 0o600, flush: true })
    fs.renameSync(temporary, realPath)
  } finally {
    removeFile(temporary)
  }
}

/**
 * Runs `work` while holding lock files in DSH's format. It retries while a lock is taken or a file is busy.
 * @template T
 * @param {string[]} locks
 * @param {() => T} work
 */
export async function runWithLocks(locks, work) {
  for (let attempt = 1; ; attempt++) {
    try {
      using held = new DisposableStack()
      for (const lock of locks) {
        removeIfAbandoned(lock)
        held.use(createLock(lock))
      }
      return work()
    } catch (error) {
      const code = getCode(error) ?? getCode(Object(error).cause) ?? ''
      if (attempt === MAX_LOCK_ATTEMPTS || !['EEXIST', 'EPERM', 'EBUSY'].includes(code)) throw error
    }
    await sleep(LOCK_TIMEOUT_MS / MAX_LOCK_ATTEMPTS)
  }
}

/** @param {string} path */
function createLock(path) {
  try {
    fs.writeFileSync(path, `${process.pid}\n`, { flag: 'wx' })
  } catch (/** @type {any} */ error) {
    // On a full disk the file is created, and only its write fails.
    if (error.syscall !== 'open') removeFile(path)
    if (error.code === 'EEXIST') error.message = `another program holds ${path}; try again when it is done`
    throw error
  }
  return { [Symbol.dispose]: () => removeFile(path) }
}

/**
 * The takeover lock, which DSH names in the same way, keeps a second process from removing the first one's new lock.
 * @param {string} lock
 */
function removeIfAbandoned(lock) {
  const content = readIfAbandoned(lock)
  if (content === undefined) return
  using _takeover = createLock(`${lock}.takeover-${createHash('sha256').update(content).digest('hex').slice(0, 16)}`)
  if (readIfAbandoned(lock) === content) removeFile(lock)
}

/** @param {string} lock */
function readIfAbandoned(lock) {
  try {
    const content = fs.readFileSync(lock, 'utf8')
    const pid = Number.parseInt(content)
    // An empty lock's holder is about to write its id, or was killed before that.
    const isHeld = pid > 0 ? isRunning(pid) : Date.now() - fs.statSync(lock).mtimeMs < LOCK_TIMEOUT_MS / 2
    return isHeld ? undefined : content
  } catch {
    return undefined
  }
}

/** @param {number} pid */
export function isRunning(pid) {
  try {
    return process.kill(pid, 0)
  } catch (error) {
    return getCode(error) === 'EPERM'
  }
}

/**
 * Node applies `maxRetries` only with `recursive`.
 * @param {string} path
 */
export const removeFile = path => fs.rmSync(path, { force: true, recursive: true, maxRetries: 5 })
